import { realpathSync } from 'node:fs';
import { join, parse } from 'node:path';
import { badUsage, CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { toJsonSchema } from '../core/schema/json-schema.ts';
import { loadWorkflow } from '../formats/load.ts';
import { LOCK_FILE } from '../formats/package/lock.ts';
import { PACKAGE_VERSION } from '../formats/package/names.ts';
import { type Contents, SUMS_FILE, sumsOf } from '../formats/package/sums.ts';
import { SourceFiles } from '../formats/source-files.ts';
import { Secrets } from '../process/secrets.ts';
import { findSkill, hashFolder } from '../steps/agent/skills.ts';
import { pathWithin } from '../workspace/paths.ts';
import { bundle } from './bundle.ts';
import { Collector } from './collector.ts';
import { entrySkill } from './entry-skill.ts';
import { authorsFilter } from './filter.ts';
import { checkManifest, type EvalRecord, KEYWORD, type Manifest, PACKAGE_FORMAT, toName } from './manifest.ts';
import type { Subject } from './subject.ts';
import { checkLibraries, type Survey, survey } from './survey.ts';
import { examine } from './view.ts';

/** What a command may say in place of package.json. */
export interface Overrides {
  name?: string;
  version?: string;
  description?: string;
  keyword?: string[];
  changelog?: string;
}

export interface Packed {
  contents: Contents;
  /** The secret files that were met. */
  leftOut: string[];
  /** The registry that package.json names. */
  registry?: string;
}

const FIRST_VERSION = '0.1.0';
/** No `scripts` or `bin`, so that nothing runs even if npm installs it. */
const KEPT_FIELDS = ['license', 'author', 'homepage', 'repository', 'bugs', 'type', 'private'];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s+[A-Za-z\d+/]{40}/;

export async function pack(
  subject: Subject,
  overrides: Overrides,
  evals: EvalRecord[],
  project: Project,
): Promise<Packed> {
  const { dir, entry, isWholeFolder } = subject;
  const found = await survey(entry, dir, project);
  const { input = null, ...meta } = found.meta ?? (await loadedMeta(entry, project));
  const declared = await declaration(subject, meta, overrides);
  checkLibraries(found, declared);

  const collector = new Collector();
  const skills = placeSkills(subject, found, declared, project);
  for (const [path, source] of skills) collector.addFolder(source, `${path}/`, { home: homeOf(source, dir) });
  if (isWholeFolder) {
    const isLeftOut = authorsFilter(dir, project.root, declared.files);
    const taken = [project.stateDir, ...[...skills.keys()].map((path) => join(dir, path))].map((each) => `${each}/`);
    // They mean nothing to another project, and the configuration may hold keys.
    taken.push(join(dir, 'cairn.config.json'), join(dir, LOCK_FILE));
    collector.addFolder(dir, '', { skips: (file) => taken.includes(file) || isLeftOut(file) });
  }
  for (const file of found.files) collector.addFile(file, dir);
  const { contents } = collector;
  contents.delete(SUMS_FILE);

  const libraries = Object.keys(declared.dependencies ?? {}).filter(
    (name) => isWholeFolder || (found.libraries.has(name) && name !== 'zod'),
  );
  const dependencies = bundle(libraries, dir, project.root, collector);
  const { name, version, description, keywords = [], cairn } = declared;
  const manifest = {
    name,
    version,
    description,
    keywords: [...new Set([...keywords, ...(overrides.keyword ?? []), KEYWORD])],
    ...Object.fromEntries(KEPT_FIELDS.map((field) => [field, declared[field]])),
    ...(Object.keys(dependencies).length > 0 && { dependencies, bundleDependencies: Object.keys(dependencies) }),
    cairn: { workflow: cairn.workflow, changelog: cairn.changelog, skills: cairn.skills, input, evals },
  };
  const write = (value: object) => collector.write('package.json', `${JSON.stringify(value, null, 2)}\n`);

  // Looked at as whoever pulls it will, which also proves that it stands alone.
  write(manifest);
  const view = await examine(contents, project);
  const pinned = Object.fromEntries(view.skills.map(({ name: skill, ...rest }) => [skill, rest]));
  write({ ...manifest, cairn: { format: PACKAGE_FORMAT, ...manifest.cairn, skills: pinned, access: view.access } });
  if (!contents.has('SKILL.md')) collector.write('SKILL.md', entrySkill(view));
  refuseSecrets(collector, project);
  collector.write(SUMS_FILE, sumsOf(contents));
  return { contents, leftOut: [...collector.leftOut].sort(), registry: declared.publishConfig?.registry };
}

/** A script's input is a schema in code, so this runs the top level of the author's own file. */
async function loadedMeta(entry: string, project: Project) {
  const { meta } = (await loadWorkflow(entry, new SourceFiles(project.root), project)).workflow;
  return { ...meta, input: meta.input && toJsonSchema(meta.input) };
}

function declaration(
  { dir, entry, declared }: Subject,
  meta: { name?: string; version?: string; description?: string },
  overrides: Overrides,
): Promise<Manifest> {
  const cairn = Object(declared.cairn);
  const ownVersion = [meta.version, `${meta.version}.0`, `${meta.version}.0.0`].find((each) =>
    PACKAGE_VERSION.test(`${each}`),
  );
  return checkManifest(
    {
      ...declared,
      name: overrides.name ?? declared.name ?? toName(meta.name ?? parse(entry).name),
      version: overrides.version ?? declared.version ?? ownVersion ?? meta.version ?? FIRST_VERSION,
      description: overrides.description ?? declared.description ?? meta.description,
      cairn: { ...cairn, workflow: pathWithin(dir, entry), changelog: overrides.changelog ?? cairn.changelog },
    },
    join(dir, 'package.json'),
  );
}

/** The folder on disk of each skill, by its place in the package. One from outside is copied in if it was declared. */
function placeSkills({ dir, entry, isWholeFolder }: Subject, found: Survey, { cairn }: Manifest, project: Project) {
  const declared = new Map(Object.entries(cairn.skills ?? {}));
  const skills = new Map(found.skills);
  for (const name of declared.keys())
    skills.set(name, skills.get(name) ?? findSkill(project, [entry, join(dir, 'package.json')], name));

  const places = new Map<string, string>();
  for (const [name, source] of skills) {
    const { hash } = declared.get(name) ?? {};
    if (hash !== undefined && hash !== hashFolder(source)) {
      throw new CairnError(
        'SKILL_CHANGED',
        `The skill ${name} is pinned to ${hash}, and ${source} has ${hashFolder(source)}.`,
        {
          hint: 'Read what changed, and put the new hash in package.json.',
        },
      );
    }
    if (source === dir)
      throw badUsage(`The package's own folder cannot be the skill "${name}".`, 'Move that skill to skills/NAME.');
    const isInside = homeOf(source, dir) === dir;
    // A single file has nowhere to declare the project's skills.
    const isProjects = !isWholeFolder && homeOf(source, project.root) === project.root && /^\w[\w.-]*$/.test(name);
    if (!isInside && !isProjects && !declared.has(name)) {
      throw new CairnError('OUTSIDE_PACKAGE', `The skill "${name}" is at ${realpathSync(source)}, outside ${dir}.`, {
        hint: 'Call it by its name, and declare it in package.json: "cairn": { "skills": { "NAME": {} } }.',
      });
    }
    places.set(pathWithin(dir, source) ?? `skills/${name}`, source);
  }
  return places;
}

/** `dir` if the skill really lies in it, and else the skill's own folder. */
function homeOf(skill: string, dir: string): string {
  const isInside =
    pathWithin(dir, skill) !== undefined && pathWithin(realpathSync(dir), realpathSync(skill)) !== undefined;
  return isInside ? dir : skill;
}

function refuseSecrets({ contents, borrowed }: Collector, { env }: Project): void {
  const secrets = new Secrets(env);
  for (const [path, { data }] of contents) {
    if (borrowed.has(path)) continue;
    const text = new TextDecoder().decode(data);
    const [variable] = secrets.namesIn(text) ?? [];
    if (variable === undefined && !PRIVATE_KEY.test(text)) continue;
    throw new CairnError(
      'SECRET_IN_PACKAGE',
      `${path} holds ${variable ? `the value of ${variable}` : 'a private key'}.`,
      {
        hint: 'Take it out, or list the file in .npmignore.',
      },
    );
  }
}
