import { blamedSteps, toErrorData } from '../core/errors.ts';
import type { Candidate, Judgement, Missing, Selection } from '../core/findings.ts';
import { plainJson } from '../core/json.ts';
import type { Schema } from '../core/schema/types.ts';
import { paragraphs } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { waitOn } from '../engine/wait.ts';
import { performWait } from '../steps/waiting.ts';
import { type Change, worktree } from '../steps/worktree/index.ts';
import { gather, gatherSeats } from './gather.ts';
import { PANEL_OPTIONS, panelOf, type PanelOptions } from './judge-panel.ts';
import { checkPattern, expectFunctions, expectText } from './options.ts';
import { record } from './record.ts';
import { givenScores, ranked, toCriteria } from './scores.ts';
import { forJudges, type Member, type Seat, seatsOf } from './seats.ts';

export interface BestOfOptions<Value> extends Omit<PanelOptions, 'judges' | 'task'> {
  /** The default is 3. A `lens` is the approach that one takes. */
  candidates?: number | readonly Member[];
  /** Each works in a worktree of its own, and the judges see its diff. Otherwise they are read-only. */
  edits?: boolean;
  /** Makes one candidate, in place of an agent call with the task. */
  make?(candidate: { name: string; index: number }): Value | Promise<Value>;
  schema?: Schema;
  /** Runs where the candidate was made. If it throws, or gives `false` or a non-zero `exitCode`, that one is out. */
  check?(value: Value): unknown;
  /** With `'person'`, the run waits for `cairn candidate select`. */
  judges?: PanelOptions['judges'] | 'person';
}

export interface Best<Value> extends Selection {
  /** The winner's. */
  value: Value | null;
  /** The winner's edits, ready for `land`. */
  change: Change<Value> | null;
  candidates: Made<Value>[];
}

type Made<Value> = Candidate<Value> & { change?: Change<Value> };
type Choice = Omit<Selection, 'verdict'>;

/** Makes several candidates for one task, has each scored, and selects the best with the reason. */
export async function bestOf<Value = string>(task: string, options: BestOfOptions<Value> = {}): Promise<Best<Value>> {
  checkPattern('bestOf', options, [...PANEL_OPTIONS, 'candidates', 'edits', 'make', 'schema', 'check']);
  expectText('The task of bestOf()', task);
  const { candidates: makers = 3, edits, make, schema, check, label = 'best of', ...rest } = options;
  const { judges, criteria, aggregate, threshold = 0, quorum, ...shared } = rest;
  expectFunctions({ make, check });
  const seats = seatsOf('candidate', makers, shared);
  const panel =
    judges === 'person'
      ? undefined
      : panelOf({ ...forJudges(shared), judges, criteria, aggregate, threshold, quorum, task });
  const described = toCriteria(criteria);

  const { present: candidates, missing } = await gatherSeats(seats, (seat, index) => {
    const form = { label: `${label}: ${seat.name}`, schema, sandbox: edits ? undefined : ('readonly' as const) };
    const prompt = paragraphs(task, seat.lens && `Take this approach: ${seat.lens}`);
    const work = async () => (make ? make({ name: seat.name, index }) : (await seat.ask<Value>(prompt, form)).value);
    return makeCandidate(seat, work, check, edits ? form.label : undefined);
  });
  const stored = candidates.map(({ change, value, ...own }) => ({
    ...own,
    value: value ?? null,
    change: change && { ...change, value: undefined },
  }));
  await record('candidates', `${label}: candidates`, { candidates: stored, criteria: described, missing });
  const among = Branch.current('bestOf()').last!.key;

  const eligible = candidates.filter(({ disqualified }) => disqualified === undefined);
  let choice: Choice;
  if (eligible.length === 0) choice = noChoice(candidates.length > 0 ? 'passed its check' : 'was made');
  else choice = await (panel ? byJudges(eligible, panel) : byPerson(label, task, eligible));
  const verdict = choice.winner === null ? 'undecided' : 'selected';
  const { among: _among, ...selection } = await record('selection', label, {
    among,
    verdict,
    ...choice,
    missing: [...missing, ...choice.missing],
  });
  const winner = candidates.find(({ name }) => name === choice.winner);
  return { ...selection, value: winner?.value ?? null, change: winner?.change ?? null, candidates };
}

async function makeCandidate<Value>(
  { name }: Seat,
  work: () => Promise<Value>,
  check: BestOfOptions<Value>['check'],
  worktreeName: string | undefined,
): Promise<Made<Value>> {
  const attempt = async () => {
    const branch = Branch.current('bestOf()');
    const before = branch.last;
    const value = await work();
    const step = branch.last === before ? undefined : branch.last?.key;
    const disqualified = check && (await failureOf(() => check(value)));
    return { name, value, ...(step && { step }), ...(disqualified && { disqualified }) };
  };
  if (worktreeName === undefined) return attempt();
  const change = await worktree(worktreeName, attempt);
  return { ...change.value, change: { ...change, value: change.value.value } };
}

async function failureOf(check: () => unknown): Promise<string | undefined> {
  try {
    const result = await check();
    const { exitCode = 0 } = Object(result);
    if (result === false) return 'Its check gave false.';
    return exitCode === 0 ? undefined : `Its check exited with code ${exitCode}.`;
  } catch (error) {
    // An agent that dies while checking has said nothing against the candidate.
    const { steps } = Branch.current('bestOf()').pass.history;
    if (blamedSteps(error).some((key) => steps.get(key)?.info.kind === 'agent')) throw error;
    return toErrorData(error).message;
  }
}

function noChoice(lack: string): Choice {
  return { winner: null, reason: `No candidate ${lack}.`, by: 'judges', ranking: [], missing: [] };
}

async function byJudges(candidates: Made<unknown>[], panel: ReturnType<typeof panelOf>): Promise<Choice> {
  const judged = await gather(
    candidates.map(({ name }) => name),
    String,
    (name, index) => panel(candidates[index]!.change ?? candidates[index]!.value, name),
  );
  const ofJudges = judged.present.flatMap(({ subject, missing }) =>
    missing.map((each): Missing => ({ ...each, name: `${each.name} on ${subject}` })),
  );
  const order = ranked(judged.present);
  const unjudged = candidates.filter(
    ({ name }) => !order.some(({ subject, score }) => subject === name && score !== null),
  );
  // One that was not judged might have been the best.
  const isDecided = unjudged.length === 0 && order[0]!.verdict === 'pass';
  return {
    winner: isDecided ? order[0]!.subject : null,
    reason:
      unjudged.length > 0 ? `Too few judges scored ${unjudged.map(({ name }) => name).join(', ')}.` : explain(order),
    by: 'judges',
    ranking: order.map(({ subject, score, votes }) => ({ name: subject, score, votes })),
    missing: [...judged.missing, ...ofJudges],
  };
}

function explain([best, second]: Judgement[]): string {
  const { subject, score, verdict, threshold, votes } = best!;
  if (verdict === 'fail')
    return `The best, ${subject}, scored ${score} of 10, which is below the threshold of ${threshold}.`;
  const against = !second
    ? 'as the only one in the running'
    : second.score === score
      ? `level with ${second.subject}`
      : `against ${second.score} for ${second.subject}`;
  const typical = votes.reduce((a, b) => (Math.abs(b.total - score!) < Math.abs(a.total - score!) ? b : a));
  return `${subject} scored ${score} of 10, ${against}. ${typical.judge}: ${typical.rationale}`;
}

/** It is a question, so a terminal can ask it. `cairn candidate` finds it by the step that it follows. */
function byPerson(label: string, task: string, candidates: Made<unknown>[]): Promise<Choice> {
  const choices = candidates.map(({ name }) => name);
  const shown = candidates.map(({ name, value = null, change }) => [
    name,
    change ? { value, files: change.files, diff: `git diff ${change.base} ${change.commit}` } : value,
  ]);
  const proposal = plainJson({ task, ...Object.fromEntries(shown), scores: 'see `cairn candidate list`' });
  return performWait(Branch.current('bestOf()'), {
    identity: ['selection', label, proposal],
    title: `${label}: select a candidate`,
    options: {},
    async settle(step): Promise<Choice> {
      const decision = (await waitOn(step, {
        kind: 'question',
        proposal,
        choices,
        schema: { type: 'string', enum: choices },
      }))!;
      const ranking = ranked(choices.map((name) => givenScores(step.pass.history, step.key, name)));
      return {
        winner: String(decision.value),
        reason: decision.note ?? 'No reason was given.',
        by: decision.actor,
        ranking,
        missing: [],
      };
    },
  });
}
