import { statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { badUsage, CairnError, toErrorData } from '../../core/errors.ts';
import { withUnixNewlines } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { listSuites, savedResult } from '../../evals/results.ts';
import { findWorkflow } from '../../formats/catalog.ts';
import { SUMS_FILE } from '../../formats/package/sums.ts';
import { fromTarball, toTarball } from '../../packages/archive.ts';
import { readTarball, TARBALL, withoutCredentials } from '../../packages/fetch.ts';
import { inScratchFolder } from '../../packages/folder.ts';
import { type EvalRecord, parseManifest } from '../../packages/manifest.ts';
import { type Overrides, pack, type Packed } from '../../packages/pack.ts';
import { effectiveRegistry, namedRegistry, upload, visibilityOf } from '../../packages/registry.ts';
import { findSubject } from '../../packages/subject.ts';
import { examine, projectOf } from '../../packages/view.ts';
import { pathWithin } from '../../workspace/paths.ts';
import { replaceFile } from '../../workspace/replace-file.ts';
import { isFile } from '../../workspace/text-file.ts';
import { type Context, Store } from '../context.ts';
import { savedResults } from '../evals/work.ts';
import { reach } from './reach.ts';

type Content = Overrides & { workflow?: string; text?: string };

interface Publication extends Content {
  registry?: string;
  tag?: string;
  public?: boolean;
  otp?: string;
  dryRun?: boolean;
  hash?: string;
}

export async function packToFile({ output, ...content }: Content & { output?: string }, { store }: Context) {
  const { contents, leftOut } = await packed(content, store);
  const view = await examine(contents, await store.project());
  const tarball = toTarball(contents);
  const usual = `${view.name.replace('@', '').replace('/', '-')}-${view.version}.tgz`;
  const named = resolve(store.cwd, output ?? usual);
  const file = statSync(named, { throwIfNoEntry: false })?.isDirectory() ? join(named, usual) : named;
  if (isFile(file) && !TARBALL.test(file)) {
    throw new CairnError('FILE_EXISTS', `${file} exists, and was left as it is.`, {
      hint: 'Only a tarball is replaced. End the name in .tgz.',
    });
  }
  try {
    replaceFile(file, tarball);
  } catch (error) {
    throw badUsage(`${file} cannot be written: ${toErrorData(error).message}`, 'Choose another --output.');
  }
  return { ...view, leftOut, file, size: tarball.length };
}

export async function publish(
  { registry: flag, tag = 'latest', public: isPublic, otp, dryRun = false, hash, ...content }: Publication,
  context: Context,
) {
  if (!/^(?!v\d|x$)[a-z][\w.-]*$/i.test(tag))
    throw badUsage(`"${tag}" cannot be a tag.`, 'Use a word that is no version, such as next.');
  const call = await reach(flag, context);
  const { project } = call;
  const { contents, leftOut, registry: own } = await packed(content, context.store);
  const view = await examine(contents, project);
  const { name } = view;
  const manifest = await parseManifest(contents.get('package.json')!.data, 'package.json');
  if (manifest.private)
    throw badUsage(
      `The package.json of ${name} says "private": true, which forbids publishing.`,
      'Take that out, or share the tarball of `cairn pack`.',
    );
  // Nothing has looked for secrets in any other tarball, and a `publishConfig` could send it elsewhere.
  if (!contents.has(SUMS_FILE) || manifest.publishConfig)
    throw badUsage('The tarball was not made by `cairn pack`.', 'Publish its folder instead.');

  const { registry, isNamed } = await effectiveRegistry({
    ...call,
    name,
    registry: namedRegistry(flag ?? own, project),
  });
  if (!isNamed) {
    throw new CairnError('NO_REGISTRY', 'No registry is named, and Cairn publishes to none by default.', {
      hint: 'Give --registry URL, or set `registry` in cairn.config.json.',
    });
  }
  const visibility = visibilityOf(name, registry, isPublic);
  if (hash !== undefined && hash !== view.hash)
    throw new CairnError('STALE_PACKAGE', `${name} has changed since it was shown.`, {
      hint: 'Nothing was uploaded. Look at it again.',
    });
  const tarball = toTarball(contents);
  if (!dryRun) await upload(tarball, { tag, visibility, otp }, { ...call, name, registry });
  return {
    ...view,
    leftOut,
    size: tarball.length,
    registry: withoutCredentials(registry),
    tag,
    visibility,
    published: !dryRun,
  };
}

async function packed({ workflow, text, ...overrides }: Content, store: Store): Promise<Packed> {
  if (text !== undefined && workflow !== undefined)
    throw badUsage('A workflow and a text name two things.', 'Give one.');
  if (text !== undefined) return packPasted(text, overrides, await store.project());
  const path = resolve(store.cwd, workflow ?? '.');
  if (TARBALL.test(path)) {
    if (Object.values(overrides).some((value) => value !== undefined))
      throw badUsage('A tarball is published as it is.', 'Give the name, version and the like to `cairn pack`.');
    return { contents: fromTarball(readTarball(path)), leftOut: [] };
  }
  const subject = findSubject(workflow ?? '.', await store.project());
  // A folder elsewhere has a project of its own.
  const owner =
    pathWithin(store.root, subject.dir) === undefined ? new Store({ cwd: subject.dir, env: store.env }) : store;
  return pack(subject, overrides, await evalsOf(subject.entry, owner), await owner.project());
}

/** It gets a folder that holds nothing else, so it can take no file of the project along. */
function packPasted(pasted: string, overrides: Overrides, project: Project): Promise<Packed> {
  const text = withUnixNewlines(pasted).replace(/^\uFEFF/, '');
  const extension = /^\s*\{/.test(text)
    ? 'json'
    : /^\s*---.*\n[^]*?^---[ \t]*$/m.exec(text)?.index === 0
      ? 'md'
      : 'yaml';
  return inScratchFolder('pasted', (dir) => {
    const entry = join(dir, `workflow.${extension}`);
    writeFileSync(entry, text);
    const alone = projectOf(dir, project);
    return pack({ dir, entry, isWholeFolder: false, declared: {} }, overrides, [], {
      ...alone,
      env: { ...project.env, ...alone.env },
    });
  });
}

/** With no times and no run ids, so that packing again gives the same bytes. */
async function evalsOf(entry: string, store: Store): Promise<EvalRecord[]> {
  const project = await store.project();
  const isOfEntry = (workflow: string) => {
    try {
      return findWorkflow(workflow, { ...project, cwd: project.root }) === entry;
    } catch {
      return false;
    }
  };
  const records: EvalRecord[] = [];
  for (const { id } of listSuites(project.root)) {
    const saved = savedResult(project, id);
    if (!saved || !isOfEntry(saved.workflow)) continue;
    const { suite, kind, passed, score, stale, variants } = (await savedResults(id, store))[0]!;
    const agents = variants.map(({ agent, simulated }) => (simulated ? 'mock' : (agent ?? 'default')));
    records.push({ suite, kind, passed, score, stale, agents });
  }
  return records;
}
