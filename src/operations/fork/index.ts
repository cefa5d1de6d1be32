import type { Summary } from '../../core/summary.ts';
import { findRun, RUN_FIELD, STEP_FIELD } from '../find.ts';
import { operation } from '../operation.ts';
import { checkRunId, DETACH_FIELD, drive, givenOptions, newRunId, OPTION_FIELDS } from '../running.ts';

export const fork = operation({
  summary: 'Start a new run from a step of another, in a worktree with the files as they were then.',
  needs: 'run',
  fields: {
    run: RUN_FIELD,
    from: { ...STEP_FIELD, description: 'The first step to run anew: its key, a unique prefix or a unique label.' },
    id: { type: 'string', description: 'The id of the new run (default: a random one).' },
    ...OPTION_FIELDS,
    detach: DETACH_FIELD,
  },
  positional: ['run'],
  required: ['run', 'from'],
  async handle({ run: reference, from, id = newRunId(), detach, ...options }, context): Promise<Summary> {
    checkRunId(id);
    const request = { id, options: givenOptions(options, context) };
    const original = await findRun(context.store, reference);
    const { journal } = original;
    const { createFork } = await import('./create.ts');
    const { run, refs } = await createFork(original, from, id, context.store);
    const handedIn = context.workflows?.get(original.run.id);
    if (handedIn) context.workflows!.set(id, handedIn);
    try {
      return await drive(request, detach, context);
    } catch (error) {
      // A fork that could not begin, as with a misspelt agent, leaves nothing behind.
      if (await journal.remove(run)) await refs.dropStates();
      throw error;
    }
  },
});
