import { randomUUID } from 'node:crypto';
import { badUsage, type ErrorData } from '../core/errors.ts';
import type { RunOptions } from '../core/events.ts';
import type { Summary } from '../core/summary.ts';
import { Drive } from '../engine/drive.ts';
import type { PreviewedStep } from '../engine/pass.ts';
import { loadProfile } from '../executors/profile-file.ts';
import { currentSteps } from '../reports/step-view.ts';
import type { Context } from './context.ts';
import { typedDuration } from './duration.ts';
import { findRun, RUN_FIELD, summaryOf } from './find.ts';
import { type Launch, launch, planLaunch } from './launch.ts';
import { type InputOf, operation } from './operation.ts';

export const OPTION_FIELDS = {
  agent: { type: 'string', description: 'The agent for steps that name none.' },
  model: { type: 'string', description: "The default agent's model." },
  mock: { type: 'boolean', description: 'Simulate every agent. Commands and functions still run.' },
  sandbox: {
    type: 'string',
    description: 'Hold every agent and command within this profile. It never loosens their own.',
  },
  concurrency: { type: 'integer', minimum: 1, description: 'How many agents and commands run at once (default 8).' },
  maxAgents: { type: 'integer', minimum: 0, description: 'The cap on agent calls (default 100).' },
  maxCost: { type: 'number', minimum: 0, description: 'The cap on known cost, in USD (default 25).' },
  maxTokens: { type: 'integer', minimum: 0, description: 'A cap on input and output tokens.' },
  maxTime: { type: 'string', description: 'A cap on running time, such as 2h, after which no agent starts.' },
  confirm: {
    type: 'array',
    items: { type: 'string' },
    description: 'Pass these gates, by label and with commas between, without asking.',
  },
  autoConfirmAll: { type: 'boolean', description: 'Pass every gate without asking.' },
  onWait: {
    type: 'string',
    enum: ['wait', 'fail'],
    description: 'What to do when only waits for a person remain (default wait).',
  },
  temporal: {
    type: 'string',
    description: 'Run agents and commands on the workers of this Temporal server, or `off`.',
  },
  pushUncommitted: { type: 'boolean', description: 'Let uncommitted work go to the git remote, for workers.' },
  budget: { type: 'integer', minimum: 0, description: 'The budget.total of a Claude Code script, in output tokens.' },
} as const;

export const DETACH_FIELD = { type: 'boolean', description: 'Drive it in the background and return at once.' } as const;

export interface Preview {
  runId: string;
  dryRun: true;
  reused: number;
  /** What would run first. What follows from their results cannot be known. */
  steps: PreviewedStep[];
  /** Recorded steps that lie beyond those. Each is reused unless what it depends on changes. */
  notReached: number;
  /** What the workflow threw on the way, if it did. */
  error: ErrorData | null;
}

export const START_FIELDS = {
  workflow: { type: 'string', description: 'A workflow file, or a name from `cairn list`.' },
  arguments: {
    type: 'array',
    items: { type: 'string' },
    description: 'Its inputs as `--NAME VALUE` (`show` lists them), or the arguments of a plain script.',
  },
  id: { type: 'string', description: 'The id of the run (default: a random one).' },
  input: { description: "The workflow's input." },
  ...OPTION_FIELDS,
  detach: DETACH_FIELD,
} as const;

export const run = operation({
  summary: 'Start a workflow, or continue the run that has this id.',
  needs: 'run',
  fields: START_FIELDS,
  positional: ['workflow', 'arguments'],
  required: ['workflow'],
  async handle(
    { workflow, arguments: given = [], id = newRunId(), input, detach, ...options },
    context,
  ): Promise<Summary> {
    checkRunId(id);
    if (workflow.startsWith('-')) {
      throw badUsage(
        `${workflow} is no flag of the command, and the workflow comes before its inputs.`,
        'Write `cairn run WORKFLOW --NAME VALUE`. `cairn run --help` lists the flags.',
      );
    }
    const flags = Object.keys(run.fields).map(toKebabCase);
    const words = given.length > 0 ? { given, flags: [...flags, 'json', 'cwd', 'verbose'] } : undefined;
    const isHandedIn = context.workflows?.get(id)?.meta.name === workflow;
    return drive(
      { id, workflow: isHandedIn ? undefined : workflow, input, words, options: givenOptions(options, context) },
      detach,
      context,
    );
  },
});

export const resume = operation({
  summary: 'Run a workflow again from the top, reusing every result that still holds.',
  needs: 'run',
  fields: {
    run: RUN_FIELD,
    redo: {
      type: 'array',
      items: { type: 'string' },
      description: 'Run again the steps whose label, phase or key matches this glob.',
    },
    keepAll: { type: 'boolean', description: 'Reuse results even if what they depend on has changed.' },
    dryRun: { type: 'boolean', description: 'Show what would run, and run nothing.' },
    ...OPTION_FIELDS,
    detach: DETACH_FIELD,
  },
  positional: ['run'],
  required: ['run'],
  async handle({ run: reference, redo, keepAll, dryRun, detach, ...options }, context): Promise<Summary | Preview> {
    const found = await findRun(context.store, reference);
    const request = { id: found.run.id, redo, keepAll, options: givenOptions(options, context) };
    if (!dryRun) return drive(request, detach, context);

    const plan = await planLaunch(request, { ...context, observer: undefined });
    const recorded = new Set(currentSteps(plan.history).filter(({ result }) => result));
    const steps: PreviewedStep[] = [];
    const { counts, error } = await Drive.preview(plan, found.run, (step) => void steps.push(step));
    for (const { stepKey } of steps) recorded.delete(plan.history.step(stepKey));
    const notReached = [...recorded].filter(({ seenPass }) => seenPass < plan.history.pass).length;
    return { runId: request.id, dryRun: true, reused: counts.reused + counts.failed, steps, notReached, error };
  },
});

/** Drives a run to its end, or only sets it going. */
export async function drive(request: Launch, inBackground: boolean | undefined, context: Context): Promise<Summary> {
  if (!inBackground) return (await launch(request, context)).summary;
  // A workflow that a program handed in exists only in this process.
  if (request.workflow === undefined && context.workflows?.has(request.id)) await launch(request, context);
  else await (await import('./detach.ts')).detach(request, context.store);
  await context.onDetach?.(request.id);
  return summaryOf(await findRun(context.store, request.id));
}

export function newRunId(): string {
  return randomUUID().slice(0, 8);
}

export function toKebabCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function checkRunId(id: string): void {
  if (/^\w[\w.:@/+=-]{0,199}$/.test(id) && id !== 'last') return;
  throw badUsage(
    `"${id.slice(0, 200)}" cannot be the id of a run.`,
    'Use up to 200 letters, digits and . : @ / + = _ -, beginning with a letter or digit, and not the word "last".',
  );
}

/** Only what was given, so that the run keeps its other options. */
export function givenOptions(
  { sandbox, ...options }: InputOf<typeof OPTION_FIELDS>,
  { store, remote }: Context,
): RunOptions {
  if (options.maxTime !== undefined) typedDuration(options.maxTime, '--max-time');
  // A label may itself have a comma in it.
  const confirm = options.confirm?.flatMap((list) => [
    ...new Set([list, ...list.split(',').map((label) => label.trim())]),
  ]);
  const given = Object.fromEntries(Object.entries({ ...options, confirm }).filter(([, value]) => value !== undefined));
  if (remote?.name && (confirm?.length || options.autoConfirmAll)) given.confirmedBy = remote.name;
  return sandbox === undefined ? given : { ...given, sandbox: loadProfile(sandbox, [store.cwd, store.root]).profile };
}
