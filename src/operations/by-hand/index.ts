import { badUsage, CairnError, hasCode } from '../../core/errors.ts';
import { fromJsonText, toJsonText } from '../../core/result.ts';
import { didYouMean } from '../../core/suggest.ts';
import { checkDefinition, workflowByHand } from '../../formats/fulcrum/by-hand.ts';
import type { Definition } from '../../formats/fulcrum/definition.ts';
import { storedValue } from '../../formats/stored-source.ts';
import { Secrets } from '../../process/secrets.ts';
import { boardRead, boardWrite } from '../board/index.ts';
import type { Context } from '../context.ts';
import { continueRun } from '../continue.ts';
import { cancel } from '../control.ts';
import { findRun, observe, untilReleased } from '../find.ts';
import { newRunId, resume, run as startRun } from '../running.ts';
import { settle } from '../settle.ts';
import { findDefinition, list, register } from './registry.ts';
import type { ByHand, ByHandRun } from './types.ts';
import { CANCELLATION, type Charter, type Opened, recordsOf, viewRun } from './view.ts';

/** Fulcrum's manual style, on ordinary runs whose steps are all waits. */
export function byHand(caller: Context): ByHand {
  const context = { ...caller, workflows: new Map() };
  const get = async (run: string) => viewRun(await open(run, context));
  return {
    register: (definition) => register(context, definition),
    list: () => list(context),
    get,

    async start(workflow, { id = newRunId(), version, inputs, task } = {}) {
      const definition = typeof workflow === 'string' ? await findDefinition(context, workflow, version) : workflow;
      checkDefinition(definition);
      if (task !== undefined && (await boardRead.handle({ id: task, scope: 'project' }, context)).length === 0) {
        throw new CairnError('UNKNOWN_ENTRY', `The project's board has no entry "${task}".`, {
          hint: '`cairn board read --kind task` lists the tasks.',
        });
      }
      const input: Charter = { byHand: definition, inputs, task };
      await handIn(id, input, context);
      await startRun.handle({ workflow: definition.name, id, input }, context);
      return get(id);
    },

    complete: async (run, step, result = null) => report(await open(run, context), step, { result }, context),
    fail: async (run, step, error = 'It failed.') =>
      report(await open(run, context), step, { error: String(error) }, context),

    async resume(reference, data = null) {
      const opened = await open(reference, context);
      const { wf_id: run, status, ready_steps: ready } = viewRun(opened);
      if (status === 'failed') {
        await resume.handle({ run }, context).catch(unlessTakenUp);
        return get(run);
      }
      if (ready.length === 1) return report(opened, ready[0]!, { result: data }, context);
      if (ready.length === 0) throw ended(run, status);
      throw new CairnError('AMBIGUOUS_STEP', `Run ${run} has several ready steps: ${ready.join(', ')}.`, {
        hint: 'Name one, with `byHand.complete(run, step, data)`.',
      });
    },

    async cancel(reference, reason) {
      const { wf_id: run, status } = await get(reference);
      if (status === 'completed' || status === 'failed') throw ended(run, status);
      if (reason && status !== 'cancelled') await boardWrite.handle({ ...CANCELLATION, run, text: reason }, context);
      await cancel.handle({ run }, context);
      return get(run);
    },
  };
}

/** The run once it has acted on every report, those that a crash or `cairn answer` left behind too. */
async function open(reference: string, context: Context): Promise<Opened> {
  const { store, signal } = context;
  for (let isCaughtUp = false; ; isCaughtUp = true) {
    const found = await untilReleased(await findRun(store, reference), Infinity, signal);
    const { journal, run } = found;
    const history = observe(found);
    const charter: Charter = Object(storedValue(journal, history.created!, new Secrets(store.env)));
    if (!charter.byHand || history.options.file !== undefined)
      throw badUsage(`Run ${run.id} was not started by hand.`, `\`cairn status ${run.id}\` shows it.`);
    await handIn(run.id, charter, context);
    const hasNews = [...history.steps.values()].some(({ wait, result }) => wait?.decision && !result);
    const isBehind = history.status === 'interrupted' || (history.status === 'waiting' && hasNews);
    if (history.status !== 'running' && (isCaughtUp || !isBehind)) return { ...found, history, charter };
    await continueRun(run.id, context, { wait: true });
  }
}

async function handIn(id: string, charter: Charter, { store, workflows }: Context): Promise<void> {
  if (!workflows!.has(id))
    workflows!.set(id, await workflowByHand(charter.byHand as Definition, await store.project()));
}

/** The same report twice is harmless, and `settle` refuses another. */
async function report(opened: Opened, id: string, outcome: object, context: Context): Promise<ByHandRun> {
  const { wf_id: run, status, steps, ready_steps: ready } = viewRun(opened);
  const ids = steps.map((step) => step.step_id);
  if (!ids.includes(id))
    throw new CairnError('UNKNOWN_STEP', `Run ${run} has no step "${id}".`, { hint: didYouMean(id, ids) });
  const isPending = steps[ids.indexOf(id)]!.status === 'pending';
  if (status === 'cancelled' || (isPending && ready.length === 0)) throw ended(run, status);
  if (isPending) {
    throw new CairnError('NO_WAIT', `Step "${id}" depends on steps that are not completed.`, {
      hint: `Ready now: ${ready.join(', ')}.`,
    });
  }
  const { key: step, wait } = recordsOf(opened.history).get(id)!;
  const value = fromJsonText(toJsonText(outcome, 'result', { exact: false })) as {};
  await settle({ run, step, hash: wait!.hash, kinds: ['question'], wait: true, decide: () => ({ value }) }, context);
  return viewRun(await open(run, context));
}

function ended(run: string, status: ByHandRun['status']): CairnError {
  return new CairnError(status === 'cancelled' ? 'RUN_CANCELLED' : 'NO_WAIT', `Run ${run} has ended as ${status}.`, {
    hint: status === 'failed' ? '`byHand.resume(run)` opens the failed step again.' : 'Start a new run.',
  });
}

function unlessTakenUp(error: unknown): void {
  if (!hasCode(error, 'RUN_ACTIVE')) throw error;
}
