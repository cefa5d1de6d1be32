import { CairnError } from '../../core/errors.ts';
import { parseSpec, type Spec } from '../../packages/fetch.ts';
import type { NpmCall } from '../../packages/npm.ts';
import { namedRegistry } from '../../packages/registry.ts';
import type { Context } from '../context.ts';

/** A remote caller gets the project's registry, and cannot send the server to any other address. */
export async function reach(flag: string | undefined, { store, remote, signal }: Context): Promise<NpmCall> {
  if (remote && flag !== undefined) throw forbidden('choose a registry', 'Set `registry` in cairn.config.json.');
  const project = await store.project();
  return { project, signal, registry: namedRegistry(flag, project) };
}

export function specOf(text: string, { store, remote }: Context): Spec {
  if (remote && !/^(?:@[\w.-]+\/)?[^/\\:]+$/.test(text)) throw onlyByName();
  const spec = parseSpec(text, store.cwd);
  if (remote && spec.kind !== 'registry') throw onlyByName();
  return spec;
}

function onlyByName(): CairnError {
  return forbidden('name a git URL or a tarball', "Give a package's name, or the command in a terminal.");
}

function forbidden(action: string, hint: string): CairnError {
  return new CairnError('FORBIDDEN', `A remote caller cannot ${action}.`, { hint });
}
