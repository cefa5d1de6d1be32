import { RUN_FIELD } from '../find.ts';
import { operation } from '../operation.ts';

export const diff = operation({
  summary: "Show the changes that a run's worktrees made, and where each is kept.",
  needs: 'read',
  fields: { run: RUN_FIELD, change: { type: 'string', description: "Only this one, by its worktree's name." } },
  positional: ['run', 'change'],
  required: ['run'],
  handle: async ({ run, change }, { store }) => (await import('./work.ts')).showChanges(run, change, store),
});
