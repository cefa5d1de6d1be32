import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CLI_NAMES } from '../agents/registry.ts';
import type { Project } from '../core/project.ts';
import { type Contents, firstDifference, parseSums, sha256, SUMS_FILE, sumsOf } from '../formats/package/sums.ts';
import { entryOf, verifyInstalled } from '../formats/package/verify.ts';
import { findSkill, hashFolder } from '../steps/agent/skills.ts';
import { readContract } from '../steps/skill/contract.ts';
import { pathWithin } from '../workspace/paths.ts';
import { PACKAGES_FOLDER } from '../workspace/shipped.ts';
import { damaged } from './archive.ts';
import { checkInside } from './collector.ts';
import { inScratchFolder, writeContents } from './folder.ts';
import { KEYWORD, type Manifest, parseManifest } from './manifest.ts';
import { checkLibraries, survey } from './survey.ts';

export type PackageView = Awaited<ReturnType<typeof examine>>;

/**
 * Checks every hash, and then reads what the package is and asks for. That comes from its files and not from what its
 * package.json claims. None of its code runs.
 */
export async function examine(contents: Contents, project: Project) {
  const sums = sumsOf(contents);
  const file = contents.get(SUMS_FILE);
  const listed = file && new TextDecoder().decode(file.data);
  if (listed !== undefined && listed !== sums)
    throw damaged(firstDifference(parseSums(listed), parseSums(sums)) ?? `${SUMS_FILE} has changed`);
  const manifest = await parseManifest(contents.get('package.json')?.data, 'package.json');
  const { name, version, description = null, keywords = [], dependencies = {}, cairn } = manifest;
  if (listed === undefined && cairn.format !== undefined) throw damaged(`${SUMS_FILE} is missing`);
  const workflow = entryOf(manifest);
  if (!contents.has(workflow)) throw damaged(`its workflow, ${workflow}, is missing`);

  const { input, access, skills } = await inScratchFolder(`${name}@${version}`, (dir) => {
    writeContents(contents, dir);
    const libraries = join(project.root, 'node_modules');
    if (existsSync(libraries)) symlinkSync(libraries, join(dirname(dir), 'node_modules'), 'junction');
    return read(dir, manifest, project);
  });
  const isBundled = (library: string) => contents.has(`node_modules/${library}/package.json`);
  return {
    name,
    version,
    description,
    keywords: keywords.filter((keyword) => keyword !== KEYWORD),
    changelog: cairn.changelog ?? null,
    hash: sha256(sums),
    workflow,
    input: input ?? cairn.input ?? null,
    access,
    skills,
    evals: cairn.evals ?? [],
    dependencies: Object.entries(dependencies).map(([library, wanted]) => ({
      name: library,
      version: wanted,
      bundled: isBundled(library),
    })),
    files: [...contents.keys()].sort().map((path) => ({ path, size: contents.get(path)!.data.length })),
  };
}

export function readInstalled(dir: string): Contents {
  verifyInstalled(dir);
  const paths = [...parseSums(readFileSync(join(dir, SUMS_FILE), 'utf8')).keys(), SUMS_FILE];
  return new Map(paths.map((path) => [path, { data: readFileSync(join(dir, path)), executable: false }]));
}

/** A project that has nothing but `dir`, and the agents that the real one defines. */
export function projectOf(dir: string, { config }: Project, agents: string[] = []): Project {
  // Whoever runs it must define these, but it can be read without.
  const custom = agents.filter((name) => ![...CLI_NAMES, 'mock', 'host'].includes(name) && !name.includes(':'));
  const standIns = Object.fromEntries(custom.map((name) => [name, { using: 'host' }]));
  const home = join(dir, PACKAGES_FOLDER);
  return {
    root: dir,
    cwd: dir,
    stateDir: home,
    env: { HOME: home },
    config: { agents: { ...standIns, ...config.agents } },
  };
}

async function read(dir: string, manifest: Manifest, outer: Project) {
  const { access, skills: declared = {} } = manifest.cairn;
  const project = projectOf(dir, outer, access?.agents);
  const entry = join(dir, entryOf(manifest));
  const found = await survey(entry, dir, project);
  checkLibraries(found, manifest);

  const used = [...found.skills.values()];
  const others = Object.keys(declared).filter((name) => !used.some((folder) => basename(folder) === name));
  const folders = new Set([...used, ...others.map((name) => findSkill(project, [entry], name))]);
  const skills = [...folders].sort().map((folder) => {
    checkInside(folder, dir);
    const name = basename(folder);
    const { upstream = declared[name]?.upstream, ...contract } = readContract(folder);
    found.asks.addContract(contract);
    const hasContract = Object.keys(contract).length > 0;
    return {
      name,
      path: pathWithin(dir, folder)!,
      hash: hashFolder(folder),
      upstream,
      contract: hasContract ? contract : undefined,
    };
  });
  return { input: found.meta?.input, access: found.asks.access, skills };
}
