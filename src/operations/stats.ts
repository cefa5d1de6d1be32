import type { Stats } from '../reports/stats/stats.ts';
import type { Store } from './context.ts';
import { typedDuration } from './duration.ts';
import { operation } from './operation.ts';

export const stats = operation({
  summary: 'Show success rate, cost and time over many runs, and what resuming saved.',
  needs: 'read',
  fields: {
    name: { type: 'string', description: 'Only the runs of the workflow with this name.' },
    by: {
      type: 'string',
      enum: ['workflow', 'version', 'agent', 'model', 'reporter'],
      description: 'What each row is of (default: workflow, or with a name its version).',
    },
    since: { type: 'string', description: 'Only the runs that started within this time, such as 30d.' },
    interval: { type: 'string', enum: ['day', 'week', 'month'], description: 'The period of a trend.' },
    source: {
      type: 'string',
      enum: ['all', 'here', 'team'],
      description: 'Only the runs of this project, or only those that were reported to it.',
    },
    simulated: { type: 'boolean', description: 'Count the simulated runs, in place of the real ones.' },
  },
  positional: ['name'],
  async handle({ name, by = name === undefined ? 'workflow' : 'version', ...query }, { store }): Promise<Stats> {
    const now = Date.now();
    const since = query.since === undefined ? undefined : now - typedDuration(query.since, '--since');
    const [tallies, { statsOf }] = await Promise.all([freshTallies(store), import('../reports/stats/stats.ts')]);
    return statsOf(tallies?.since(since ?? 0) ?? [], { ...query, name, by, since }, now);
  },
});

export async function freshTallies(store: Store) {
  const journal = await store.journalIfAny();
  const tallies = journal && new (await import('../journal/tallies.ts')).Tallies(journal);
  await tallies?.refresh();
  return tallies;
}
