import { CairnError, hasCode } from '../core/errors.ts';
import { fromJsonText } from '../core/result.ts';
import type { Summary } from '../core/summary.ts';
import { RunRecord } from '../reports/record.ts';
import { currentSteps, STEP_STATUSES, type StepView, viewStep } from '../reports/step-view.ts';
import type { Context } from './context.ts';
import { briefSummaryOf, findRun, findStep, type Found, observe, RUN_FIELD, STEP_FIELD, summaryOf } from './find.ts';
import { operation } from './operation.ts';

export type RunListing = Summary & { createdAt: string };

export const status = operation({
  summary: 'Show where a run stands, or list the runs.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    limit: { type: 'integer', minimum: 1, description: 'How many of the newest runs to list (default 50).' },
  },
  positional: ['run'],
  async handle({ run, limit = 50 }, { store }): Promise<Summary | RunListing[]> {
    if (run !== undefined) return summaryOf(await findRun(store, run));
    const journal = await store.journalIfAny();
    return (
      journal?.runs({ limit }).map((each) => ({
        ...briefSummaryOf({ journal, run: each }),
        createdAt: new Date(each.createdAt).toISOString(),
      })) ?? []
    );
  },
});

export const steps = operation({
  summary: 'List the steps of a run.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    status: { type: 'string', enum: STEP_STATUSES, description: 'Only the steps with this status.' },
    phase: { type: 'string', description: 'Only those of this phase, or with an empty text those of none.' },
    kind: { type: 'string', description: 'Only those of this kind, such as agent or exec.' },
    all: { type: 'boolean', description: 'Also those that the workflow no longer asks for.' },
  },
  positional: ['run'],
  required: ['run'],
  async handle({ run, status: wanted, phase, kind, all }, { store }): Promise<StepView[]> {
    const history = observe(await findRun(store, run));
    const views = (all ? [...history.steps.values()] : currentSteps(history))
      .filter(({ info }) => (kind ?? info.kind) === info.kind && (phase === undefined || phase === (info.phase ?? '')))
      .map((step) => viewStep(step, history));
    return wanted ? views.filter((view) => view.status === wanted) : views;
  },
});

export const show = operation({
  summary: 'Show a run, a step or a workflow in full.',
  needs: 'read',
  fields: { subject: { type: 'string', description: 'A run, or a workflow by file or name.' }, step: STEP_FIELD },
  positional: ['subject', 'step'],
  required: ['subject'],
  async handle({ subject, step }, context) {
    if (step !== undefined) {
      const found = await findRun(context.store, subject);
      const record = new RunRecord(found.journal, found.run);
      observe(found, record.history);
      return showStep(found, record, step);
    }
    const found = await findRun(context.store, subject).catch((error: unknown) => {
      if (hasCode(error, 'UNKNOWN_RUN')) return error as CairnError;
      throw error;
    });
    return found instanceof CairnError ? showWorkflow(subject, context, found) : showRun(found);
  },
});

export const list = operation({
  summary: 'List the workflows that can be run by name.',
  needs: 'read',
  fields: {},
  async handle(_input, { store, remote }) {
    const entries = (await import('../formats/catalog.ts')).listWorkflows(await store.project());
    if (!remote) return entries;
    const { isOfProject } = await import('./remote.ts');
    return entries.filter(({ file, builtIn }) => builtIn || isOfProject(file, store));
  },
});

function showRun(found: Found) {
  const { created, options, pass, sources } = observe(found);
  const input = fromJsonText(found.journal.value(created!.seq)) ?? null;
  return {
    ...summaryOf(found),
    version: created!.version ?? null,
    input,
    options,
    passes: pass,
    sourceHash: sources.get('')!.hash,
  };
}

export function showStep({ journal, run }: Found, { history, incidents }: RunRecord, reference: string) {
  const step = findStep(run, history, reference);
  const valueAt = (seq: number | undefined) => (seq === undefined ? null : (fromJsonText(journal.value(seq)) ?? null));
  return {
    ...viewStep(step, history),
    request: valueAt(step.requestSeq),
    result: valueAt(step.result?.seq),
    failedAttempts: incidents.flatMap(({ event }) => (event.key === step.key && 'error' in event && event.error) || []),
    wait: step.wait ?? null,
  };
}

async function showWorkflow(reference: string, { store }: Context, unknownRun: CairnError) {
  const { describeWorkflow } = await import('./describe-workflow.ts');
  return describeWorkflow(reference, await store.project()).catch((error: unknown) => {
    if (!hasCode(error, 'UNKNOWN_WORKFLOW')) throw error;
    throw new CairnError('UNKNOWN_RUN', `There is no run or workflow "${reference}".`, {
      hint: `${unknownRun.hint} ${Object(error).hint}`,
    });
  });
}
