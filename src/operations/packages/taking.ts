import { CairnError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { ownWorkflowNamed } from '../../formats/catalog.ts';
import { installedDir, type Lock, type Locked, readLock } from '../../formats/package/lock.ts';
import { fetchPackage, parseSpec, type Spec, withoutCredentials } from '../../packages/fetch.ts';
import type { NpmCall } from '../../packages/npm.ts';
import { otherContent, Shelf } from '../../packages/shelf.ts';
import { examine, type PackageView } from '../../packages/view.ts';
import { portablePath } from '../../workspace/paths.ts';
import type { Context } from '../context.ts';
import { reach, specOf } from './reach.ts';

export interface Pulled extends Pick<PackageView, 'name' | 'version' | 'hash'> {
  status: 'installed' | 'updated' | 'restored' | 'unchanged';
  /** The version that the lock file had. */
  previous: string | null;
  dir: string;
  /** A workflow of the project that has its name, and so runs in its place. */
  shadowedBy: string | null;
  /** What it holds and asks for, unless it did not have to be fetched. */
  package: PackageView | null;
}

const ENDING = `SELECT data ->> 'status' FROM events WHERE run = seen.run AND data ->> 'type' GLOB 'pass.*' ORDER BY seq DESC`;
/** A run that has loaded the package, or that began with it and may yet call it. */
const NEEDS_FOLDER = `SELECT 1 FROM events AS seen
  WHERE instr(data, '"source.changed"') AND instr(value, ?1)
     OR instr(data, '"pass.started"') AND instr(data, ?1) AND coalesce((${ENDING}), '') NOT IN ('succeeded', 'cancelled')
  LIMIT 1`;

export async function pull(
  input: { spec?: string; registry?: string; hash?: string; restore?: boolean },
  context: Context,
): Promise<Pulled[]> {
  const call = await reach(input.registry, context);
  const { root } = call.project;
  const lock = readLock(root);
  if (input.spec === undefined) return inTurn(lock, (name, locked) => restore(name, locked, call));

  const spec = specOf(input.spec, context);
  const old = spec.kind === 'registry' ? lock.get(spec.name) : undefined;
  // A name that came from one registry must not silently come from another.
  const registry =
    spec.kind === 'registry' ? (input.registry === undefined ? old?.registry : call.registry) : undefined;
  const from =
    spec.kind === 'file' ? portablePath(root, spec.file).replace(/^(?!\.\.\/)/, './') : withoutCredentials(input.spec);
  return [await install(spec, { from, registry }, call, { hash: input.hash, filesOnly: input.restore })];
}

export async function update({ name: only }: { name?: string }, context: Context): Promise<Pulled[]> {
  const call = await reach(undefined, context);
  const lock = readLock(call.project.root);
  const chosen = only === undefined ? lock : new Map([[only, lockedAs(only, lock)]]);
  return inTurn(chosen, (name, { from, registry }) => {
    const spec = parseSpec(from, call.project.root);
    // A version that was asked for by its number was that day's choice. A range or a tag is a lasting one.
    const isExact = spec.kind === 'registry' && /^\d+\.\d+\.\d+\S*$/.test(spec.range ?? '');
    return install(isExact ? { kind: 'registry', name } : spec, { from: isExact ? name : from, registry }, call, {
      name,
    });
  });
}

export async function remove({ name }: { name: string }, { store }: Context) {
  const shelf = new Shelf(store.root);
  const lock = readLock(store.root);
  if (!shelf.has(name)) lockedAs(name, lock);
  const journal = await store.journalIfAny();
  const kept = await shelf.remove(name, (folder) => journal?.database.get(NEEDS_FOLDER, folder) !== undefined);
  return { name, version: lock.get(name)?.version ?? null, kept };
}

export function lockedAs(name: string, lock: Lock): Locked {
  const locked = lock.get(name);
  if (locked) return locked;
  throw new CairnError('UNKNOWN_PACKAGE', `The project has no package "${name}".`, {
    hint: `${didYouMean(name, [...lock.keys()])}\`cairn packages\` lists those that it has.`,
  });
}

async function install(
  spec: Spec,
  origin: Pick<Locked, 'from' | 'registry'>,
  call: NpmCall,
  expected: { name?: string; hash?: string; filesOnly?: boolean },
): Promise<Pulled> {
  const { contents, commit } = await fetchPackage(spec, { ...call, registry: origin.registry ?? call.registry });
  const view = await examine(contents, call.project);
  const { name, version, hash, workflow } = view;
  const wanted = expected.name ?? (spec.kind === 'registry' ? spec.name : name);
  if (name !== wanted) {
    throw new CairnError('INVALID_PACKAGE', `${origin.from} holds the package ${name}, and not ${wanted}.`, {
      hint: 'Nothing was installed. Ask its author.',
    });
  }
  if ((expected.hash ?? hash) !== hash)
    throw new CairnError(
      'STALE_PACKAGE',
      `${name}@${version} has the hash ${hash}, and not the one that was asked for.`,
      { hint: 'Nothing was installed. Look at it again with `cairn info`.' },
    );

  const shelf = new Shelf(call.project.root);
  if (expected.filesOnly) {
    await shelf.restore(name, view, contents);
    return { ...outcome(name, view, call), status: 'restored', previous: null, package: view };
  }
  const wasWhole = shelf.stateOf(name, view) === 'installed';
  const old = await shelf.install(name, { version, hash, workflow, ...origin, commit }, contents);
  const status = !old ? 'installed' : old.hash !== hash ? 'updated' : wasWhole ? 'unchanged' : 'restored';
  return { ...outcome(name, view, call), status, previous: old?.version ?? null, package: view };
}

async function restore(name: string, locked: Locked, call: NpmCall): Promise<Pulled> {
  const shelf = new Shelf(call.project.root);
  const same = { ...outcome(name, locked, call), previous: locked.version };
  if (shelf.stateOf(name, locked) === 'installed') return { ...same, status: 'unchanged', package: null };

  const spec = parseSpec(locked.from, call.project.root);
  const exact = { ...spec, range: locked.version, ref: locked.commit };
  const { contents } = await fetchPackage(exact, { ...call, registry: locked.registry ?? call.registry });
  const view = await examine(contents, call.project);
  if (view.version !== locked.version) {
    throw new CairnError(
      'VERSION_CONFLICT',
      `${locked.from} now holds ${view.version}, and ${name} is locked to ${locked.version}.`,
      {
        hint: `Put the old one back, or take the new one with \`cairn update ${name}\`.`,
      },
    );
  }
  if (view.hash !== locked.hash || view.name !== name) throw otherContent(name, locked.version);
  await shelf.restore(name, locked, contents);
  return { ...same, status: 'restored', package: view };
}

function outcome(name: string, { version, hash }: Pick<Locked, 'version' | 'hash'>, { project }: NpmCall) {
  const shadowedBy = ownWorkflowNamed(name, project)?.file ?? null;
  return { name, version, hash, dir: installedDir(name, { version, hash }), shadowedBy };
}

/** One that fails holds up no other. The error is the first one's, and tells of all. */
async function inTurn(lock: Lock, work: (name: string, locked: Locked) => Promise<Pulled>): Promise<Pulled[]> {
  const results: Pulled[] = [];
  const failures = new Map<string, CairnError>();
  for (const [name, locked] of lock) {
    try {
      results.push(await work(name, locked));
    } catch (error) {
      if (!(error instanceof CairnError) || lock.size === 1) throw error;
      failures.set(name, error);
    }
  }
  const [first] = failures.values();
  if (!first) return results;
  const lines = [
    ...[...failures].map(([name, { message }]) => `${name}: ${message}`),
    ...results.map(({ name, version, status }) => `${name}@${version} is ${status}.`),
  ];
  throw new CairnError(first.code, lines.join('\n'), { hint: first.hint });
}
