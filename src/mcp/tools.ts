import type { Summary } from '../core/summary.ts';
import type { HostTask } from '../operations/host/dispatch.ts';
import { askPerson } from './ask-person.ts';
import { boardTools } from './board-tools.ts';
import { MAX_OUTPUT_LENGTH, pageOf } from './bounded.ts';
import { type Tool, toolOf } from './tool.ts';

export const INSTRUCTIONS =
  'Cairn runs workflows of agent steps, and never repeats finished work. `run` starts one with agents of its own: ' +
  'follow it with `wait`. `plan` starts one whose steps you do: call `dispatch`, do the task, call `result`, and ' +
  'repeat until `dispatch` gives none. Gates, questions and budgets are for the person: use `ask_person`.';

const START = ['workflow', 'input', 'arguments', 'id', 'concurrency'];
const IN_BACKGROUND = { detach: true };
const OFFSET = { offset: { type: 'integer', minimum: 0, description: 'Leave out this many from the start.' } } as const;
const PAGE = {
  page: { type: 'integer', minimum: 1, description: 'For a result that was shortened: this part of its JSON, from 1.' },
} as const;

const paged = (result: unknown, { page }: { page?: number }) => (page === undefined ? result : pageOf(result, page));
const asText = ({ text, ...data }: { text?: string }, paging: { page?: number }) => paged(text ?? data, paging);

export const TOOLS: Record<string, Tool> = {
  list: toolOf('list', { guide: 'For the input that one takes, use `show`.', offers: [], loadsCode: () => true }),
  validate: toolOf('validate', {
    guide: 'Use it after writing or editing one, and then try it with `run` and `mock`.',
    offers: ['workflow'],
    loadsCode: () => true,
  }),
  run: toolOf('run', {
    guide:
      'It returns the `runId` at once, and the run goes on in the background, also after this session. Follow it with `wait`.',
    offers: [...START, 'agent', 'model', 'mock'],
    defaults: IN_BACKGROUND,
  }),
  resume: toolOf('resume', {
    guide:
      'Use it after a failure, an interruption or an edit of the workflow. It returns at once: follow it with `wait`.',
    offers: ['run', 'redo', 'dryRun', 'agent', 'model', 'concurrency'],
    defaults: IN_BACKGROUND,
    loadsCode: ({ dryRun }) => dryRun === true,
  }),
  plan: toolOf('plan', {
    guide: 'Cairn starts no agent. It returns the `runId` at once: take the steps with `dispatch`.',
    offers: START,
    defaults: IN_BACKGROUND,
  }),
  dispatch: toolOf('dispatch', {
    guide:
      'It gives one unless `limit` asks for more. Do what its `prompt` says, in its `cwd` and within its `sandbox`, and ' +
      'hand the answer to `result` with its `token`. An empty list means that nothing is free: see `status`.',
    offers: ['run', 'limit', 'lease', 'token', 'peek'],
    present: fitTasks,
    defaults: { limit: 1 },
  }),
  result: toolOf('result', {
    guide:
      "Give the answer as `text`, or write it to the task's `resultPath` and give none. If it is refused, the error says " +
      'why: mend that and call again. Then call `dispatch` for the next step.',
    offers: ['run', 'step', 'text', 'error', 'token'],
    present: withoutOffers,
  }),
  status: toolOf('status', {
    guide: 'A run has its `status`, its `output` once it has succeeded, its `failures` and what it `waits` for.',
    offers: ['run', 'limit'],
    defaults: { limit: 20 },
    present: (result) => (Array.isArray(result) ? result.map(withoutOffers) : withoutOffers(result)),
  }),
  wait: toolOf('wait', {
    guide: 'It gives up after 45 seconds by default. If the status is still `running`, call it again.',
    offers: ['run', 'timeout'],
    defaults: { timeout: '45s' },
    present: withoutOffers,
  }),
  ask_person: askPerson,
  cancel: toolOf('cancel', { guide: 'It cannot be resumed afterwards.', offers: ['run'], destructive: true }),
  steps: toolOf('steps', {
    guide: 'For the prompt and the result of one, use `show`.',
    offers: ['run', 'status', 'phase', 'kind'],
    paging: OFFSET,
    present: (steps, { offset }) => steps.slice(offset),
  }),
  show: toolOf('show', {
    guide: "A step has its prompt, result and errors, a run its input and output, and a workflow its input's schema.",
    offers: ['subject', 'step'],
    loadsCode: ({ step }) => step === undefined,
    paging: PAGE,
    present: paged,
  }),
  logs: toolOf('logs', {
    guide: 'It gives the last 200 lines, or with `offset` the 200 from there, and how many there are.',
    offers: ['run', 'step'],
    paging: OFFSET,
    present(entries, { offset }) {
      const text = entries.map((entry) => (entry.type === 'output' ? entry.text : entry.line && `${entry.line}\n`));
      const lines = text.join('').trimEnd().split('\n');
      const from = offset ?? Math.max(0, lines.length - 200);
      return { total: lines.length, offset: from, lines: lines.slice(from, from + 200) };
    },
  }),
  report: toolOf('report', {
    guide: 'Use it to tell the person how a run went.',
    offers: ['run', 'format'],
    defaults: { format: 'markdown' },
    paging: PAGE,
    present: asText,
  }),
  audit: toolOf('audit', {
    guide: 'Use it to learn why a result was accepted, and by whom.',
    offers: ['run', 'step', 'role', 'policy'],
    paging: PAGE,
    present: asText,
  }),
  diff: toolOf('diff', { guide: 'Each says whether it has landed.', offers: ['run'], paging: PAGE, present: paged }),
  ...boardTools(['run']),
};

/** `dispatch` gives the tasks, and repeating them with each result would fill the agent's context. */
function withoutOffers<T extends Summary>(summary: T): T {
  const waits = summary.waits.map((wait) => (wait.kind === 'host' ? { ...wait, proposal: null, schema: null } : wait));
  return { ...summary, waits };
}

/** A claim must reach the agent, and half a prompt must not pass for the task. */
function fitTasks(tasks: HostTask[]): unknown[] {
  const fits = (some: unknown[]) => JSON.stringify(some).length <= MAX_OUTPUT_LENGTH;
  if (fits(tasks)) return tasks;
  const brief = tasks.map(({ earlier, ...task }) => ({
    ...task,
    earlier: earlier.map(({ stepKey, label }) => ({ stepKey, label, truncated: true })),
  }));
  if (fits(brief)) return brief;
  const prompt = 'Too long to be given here. Read the task, page by page, in `wait.proposal` of `show` for this step.';
  return tasks.map(({ runId, stepKey, label, kind, status, attempts, token, resultPath }) => {
    return { runId, stepKey, label, kind, status, attempts, token, resultPath, prompt };
  });
}
