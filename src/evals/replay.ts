import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { StepInfo } from '../core/events.ts';
import { groupBy } from '../core/group-by.ts';
import type { History } from '../core/history.ts';
import { canonical } from '../core/key.ts';
import type { Project } from '../core/project.ts';
import type { LoadedWorkflow } from '../core/workflow.ts';
import { Drive } from '../engine/drive.ts';
import { checkInput } from '../engine/invoke.ts';
import { Journal, type Run } from '../journal/journal.ts';
import { Secrets } from '../process/secrets.ts';
import { type Ending, limitsOf, type RecordedStep, type Snapshot } from './snapshot.ts';

/** A step that the workflow now asks for and the snapshot lacks. */
interface NewStep {
  label: string;
  kind: string;
  request?: unknown;
  /** The recorded step that it seems to be an edit of. */
  was?: RecordedStep;
}

export interface Replayed {
  /** `undefined` if it could not get past a new step. */
  ending: Ending | undefined;
  added: NewStep[];
  /** Recorded, and no longer asked for. */
  unasked: RecordedStep[];
  /** Recorded, and now asked for with another `timeout`, `retries` or `once`, of which keys know nothing. */
  limited: { step: RecordedStep; now: RecordedStep['limits'] }[];
  /** Recorded, and now asked for before the result that they waited for. */
  moved: { step: RecordedStep; overtakes: RecordedStep }[];
}

/** Runs today's workflow as a dry run over a journal that holds only the snapshot. No step of any kind is performed. */
export async function replay(snapshot: Snapshot, loaded: LoadedWorkflow, project: Project): Promise<Replayed> {
  if (loaded.takesArguments) {
    throw new CairnError('INVALID_SUITE', 'A plain script cannot be replayed without its side effects.', {
      hint: 'Write it as `export default workflow(...)`.',
    });
  }
  const stateDir = mkdtempSync(join(tmpdir(), 'cairn-eval-'));
  const journal = await Journal.open(stateDir);
  try {
    const run = await journal.database.transaction(() => seed(journal, snapshot, project));
    return await replayOn(journal, run, snapshot, loaded, { ...project, stateDir });
  } finally {
    journal.close();
    rmSync(stateDir, { recursive: true, force: true });
  }
}

async function replayOn(
  journal: Journal,
  run: Run,
  snapshot: Snapshot,
  { workflow, source }: LoadedWorkflow,
  project: Project,
): Promise<Replayed> {
  const history = journal.history(run);
  const secrets = new Secrets(project.env);
  const workspace = { name: '', dir: resolve(project.root, snapshot.options.cwd ?? '.'), snapshot: async () => null };
  const request = {
    project,
    journal,
    secrets,
    history,
    workflow,
    source,
    id: run.id,
    meta: workflow.meta,
    reason: 'continue' as const,
    options: {},
    keepAll: true,
    input: await checkInput(workflow, snapshot.input),
    inputJson: undefined,
    prepare: async () => workspace,
  };

  const findOld = matcher(snapshot.steps, history);
  const added: NewStep[] = [];
  const unfinished = new Set<string>();
  const { status, output, error } = await Drive.preview(
    request,
    run,
    ({ stepKey, reason }, { info, request: asked }) => {
      if (reason !== 'new') return void unfinished.add(stepKey);
      const was = findOld(info);
      added.push({ label: info.label, kind: info.kind, request: secrets.maskData({ asked }).asked, was });
      return was && history.step(was.key);
    },
  );

  const isAsked = ({ key }: RecordedStep) => unfinished.has(key) || history.step(key).seenPass === history.pass;
  // One that was asked for after all was not edited: the new step was put in before it.
  for (const step of added) if (step.was && isAsked(step.was)) step.was = undefined;
  const edited = new Set(added.map(({ was }) => was));
  const ending = status === 'waiting' ? undefined : { status, output, error: error?.message ?? null };
  const unasked = snapshot.steps.filter((step) => !isAsked(step) && !edited.has(step));
  // A step that is new or gone moves its neighbours too, and is the better account of that.
  const moved = added.length + unasked.length > 0 ? [] : movedSteps(snapshot.steps, history);
  const limited = snapshot.steps
    .filter((step) => step.limits && !step.unfinished && isAsked(step))
    .map((step) => ({ step, now: limitsOf(history.step(step.key).info) }))
    .filter(({ step, now }) => canonical(step.limits) !== canonical(now));
  return { ending, added, unasked, limited, moved };
}

/** Keys know no order, so without this a deployment could move in front of its gate unseen. */
function movedSteps(steps: RecordedStep[], history: History): Replayed['moved'] {
  const positions = new Map<string | undefined, number>(steps.map(({ key }, index) => [key, index]));
  return steps.flatMap((step) => {
    const awaited = positions.get(step.follows) ?? -1;
    const awaitedNow = positions.get(history.step(step.key).info.follows) ?? -1;
    return !step.unfinished && awaitedNow < awaited ? { step, overtakes: steps[awaited]! } : [];
  });
}

function seed(journal: Journal, { run: id, steps, options, workflow }: Snapshot, { root }: Project): Run {
  const run = journal.createRun(id);
  journal.append(run, { type: 'run.created', workflow });
  journal.append(run, { type: 'pass.started', reason: 'start', root, options: { ...options, file: workflow } });
  for (const { key, kind, label, lineage, simulated, state, error, result, unfinished, outputTokens } of steps) {
    journal.append(run, { type: 'step.asked', key, step: { kind, label, lineage, simulated, from: state?.from } });
    if (outputTokens)
      journal.append(run, { type: 'attempt.noted', key, usage: { inputTokens: 0, outputTokens, costUsd: null } });
    if (!unfinished)
      journal.append(run, { type: 'step.finished', key, error, after: state?.after, ms: 0 }, JSON.stringify(result));
  }
  return run;
}

/** Gives each recorded step out once: to a new step of its kind with its label, or else in its slot. */
function matcher(steps: RecordedStep[], history: History): (info: StepInfo) => RecordedStep | undefined {
  const namesOf = ({ kind, label, slot }: Pick<StepInfo, 'kind' | 'label' | 'slot'>) => [
    `${kind} ${slot} ${label}`,
    `${kind} ${label}`,
    `${kind}:${slot}`,
  ];
  const entries = steps.toReversed().flatMap((step) => namesOf(step).map((name) => ({ name, step })));
  const candidates = groupBy(entries, ({ name }) => name);
  const taken = new Set<RecordedStep>();
  return (info) => {
    for (const name of namesOf(info)) {
      for (let step; (step = candidates.get(name)?.pop()?.step);) {
        if (taken.has(step) || history.step(step.key).seenPass === history.pass) continue;
        taken.add(step);
        return step;
      }
    }
    return undefined;
  };
}
