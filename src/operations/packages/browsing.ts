import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { installedDir, readLock } from '../../formats/package/lock.ts';
import type { Contents } from '../../formats/package/sums.ts';
import { readDeclaration } from '../../formats/package/verify.ts';
import { fetchPackage, parseSpec, withoutCredentials } from '../../packages/fetch.ts';
import type { NpmCall } from '../../packages/npm.ts';
import { effectiveRegistry, search, versionsOf, weeklyDownloads } from '../../packages/registry.ts';
import { Shelf } from '../../packages/shelf.ts';
import { examine, readInstalled } from '../../packages/view.ts';
import type { Context } from '../context.ts';
import { demand } from '../remote.ts';
import { reach, specOf } from './reach.ts';
import { lockedAs } from './taking.ts';

const MAX_SHOWN_BYTES = 4 * 2 ** 20;

export function listPackages({ store: { root } }: Context) {
  const shelf = new Shelf(root);
  return [...readLock(root)].map(([name, locked]) => {
    const status = shelf.stateOf(name, locked);
    const dir = installedDir(name, locked);
    const description = status === 'installed' ? (readDeclaration(join(root, dir)).description ?? null) : null;
    return {
      name,
      version: locked.version,
      description,
      status,
      from: locked.from,
      kind: parseSpec(locked.from, root).kind,
      hash: locked.hash,
      dir,
    };
  });
}

export async function searchPackages(
  { query = '', registry }: { query?: string; registry?: string },
  context: Context,
) {
  const lock = readLock(context.store.root);
  const found = await search(query, await reach(registry, context));
  return found.map((listing) => ({ ...listing, installed: lock.get(listing.name)?.version ?? null }));
}

export async function info(
  input: { spec: string; registry?: string; installed?: boolean; texts?: boolean },
  context: Context,
) {
  if (context.remote && !input.installed) demand(context.remote, 'packages', 'Asking the registry');
  const call = await reach(input.registry, context);
  const lock = readLock(call.project.root);
  const spec = input.installed ? undefined : specOf(input.spec, context);
  const name = spec?.kind === 'registry' ? spec.name : undefined;
  if (name && input.registry === undefined) call.registry = lock.get(name)?.registry ?? call.registry;
  const [{ contents }, listed] = await Promise.all([
    spec
      ? fetchPackage(spec, call)
      : { contents: readInstalled(join(call.project.root, installedDir(input.spec, lockedAs(input.spec, lock)))) },
    name ? askRegistry({ ...call, name }) : { registry: null, versions: [], weeklyDownloads: null },
  ]);
  const view = await examine(contents, call.project);
  const installed = lock.get(view.name)?.version ?? null;
  return { ...view, ...listed, installed, texts: input.texts ? textsOf(contents) : [] };
}

/** The smallest first, for as long as they fit. */
function textsOf(contents: Contents): { path: string; text: string }[] {
  let left = MAX_SHOWN_BYTES;
  return [...contents]
    .filter(([path, { data }]) => !path.startsWith('node_modules/') && isUtf8(data))
    .sort(([, a], [, b]) => a.data.length - b.data.length)
    .filter(([, { data }]) => (left -= data.length) >= 0)
    .map(([path, { data }]) => ({ path, text: new TextDecoder().decode(data) }));
}

async function askRegistry(call: NpmCall & { name: string }) {
  const counted = effectiveRegistry(call).then(async ({ registry }) => ({
    registry: withoutCredentials(registry),
    weeklyDownloads: await weeklyDownloads(call.name, registry),
  }));
  const [versions, rest] = await Promise.all([versionsOf(call.name, call), counted]);
  return { versions, ...rest };
}
