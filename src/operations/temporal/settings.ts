import type { Project } from '../../core/project.ts';

/** What the coordinator and its workers must agree on. */
export function settingsOf(address: string, { config: { temporal = {} }, env }: Project) {
  const { namespace = 'default', queue = 'cairn', remote = 'origin' } = temporal;
  return { address, namespace: env.TEMPORAL_NAMESPACE || namespace, queue, remote };
}
