import { badUsage, CairnError } from '../../core/errors.ts';
import {
  type Candidate,
  type Criteria,
  type Missing,
  recordsOf,
  type Score,
  type Selection,
} from '../../core/findings.ts';
import { didYouMean } from '../../core/suggest.ts';
import { shellWord } from '../../core/text.ts';
import { givenScores, ranked, scoreTopic, totalOf } from '../../patterns/scores.ts';
import type { Context } from '../context.ts';
import type { Continuation } from '../continue.ts';
import { findRun, type Found, observe } from '../find.ts';
import { sendSignal, settle } from '../settle.ts';

/** One call of `bestOf`. */
export interface Contest {
  runId: string;
  stepKey: string;
  label: string;
  status: 'judging' | 'waiting' | 'selected' | 'undecided';
  criteria: Criteria;
  candidates: (Candidate & { number: number; score: number | null; votes: Score[] })[];
  missing: Missing[];
  selection: Pick<Selection, 'winner' | 'reason' | 'by'> | null;
  /** The question that is open. */
  waitKey?: string;
}

interface Target {
  run: string;
  step?: string;
  actor?: string;
}

export async function list(reference: string, { store }: Context): Promise<Contest[]> {
  return contestsOf(await findRun(store, reference));
}

export async function score(
  input: Target & { candidate: string; score: string[]; rationale: string },
  context: Context,
): Promise<Contest> {
  const { rationale, actor } = input;
  const contest = await openContest(input, context);
  const { name } = pick(contest, input.candidate);
  if (!rationale.trim()) throw badUsage('A score needs a rationale.', 'Say why with --rationale TEXT.');
  const scores = readScores(input.score, contest.criteria);
  const vote = { scores, total: totalOf(scores, contest.criteria), rationale };
  await sendSignal(contest.runId, scoreTopic(contest.waitKey!, name), vote, { actor, continue: false }, context);
  return (await list(contest.runId, context)).find(({ stepKey }) => stepKey === contest.stepKey)!;
}

export async function select(
  { candidate, reason, ...input }: Target & Continuation & { candidate?: string; reason?: string },
  context: Context,
) {
  const contest = await openContest(input, context);
  const eligible = ranked(contest.candidates.filter(({ disqualified }) => !disqualified));
  const [best, second] = eligible;
  const isClear = eligible.every((each) => each.score !== null) && best!.score !== second?.score;
  if (candidate === undefined && !isClear)
    throw badUsage(
      'The scores do not say which is best: some are missing, or the best are level.',
      'Score them all, or name one with --reason TEXT.',
    );
  const { name, score: total } = candidate === undefined ? best! : pick(contest, candidate);
  const note = reason?.trim() || (isClear && name === best!.name && `It has the best score, ${total} of 10.`);
  if (!note) throw badUsage(`The scores do not speak for ${name}, so it needs a reason.`, 'Give --reason TEXT.');
  return settle(
    { ...input, run: contest.runId, step: contest.waitKey, note, kinds: ['question'], decide: () => ({ value: name }) },
    context,
  );
}

function contestsOf(found: Found): Contest[] {
  const history = observe(found);
  const valueAt = (seq: number) => found.journal.value(seq);
  const selections = new Map(recordsOf('selection', history, valueAt).map(({ value }) => [value.among, value]));
  const asking = [...history.steps.values()].filter(({ wait }) => wait?.kind === 'question');
  const questions = new Map(asking.map((step) => [step.info.follows, step]));
  return recordsOf('candidates', history, valueAt).map(
    ({ step: { key, info }, value: { candidates, criteria, missing } }) => {
      const selection = selections.get(key);
      const question = questions.get(key);
      const isOpen = question !== undefined && history.waiting.has(question);
      const standingOf = (name: string) =>
        selection?.ranking.find((entry) => entry.name === name) ?? givenScores(history, question?.key ?? '', name);
      return {
        runId: found.run.id,
        stepKey: key,
        label: info.label.replace(/: candidates$/, ''),
        status: selection?.verdict ?? (isOpen ? 'waiting' : 'judging'),
        criteria,
        candidates: candidates.map((each, index) => ({ number: index + 1, ...each, ...standingOf(each.name) })),
        missing: selection?.missing ?? missing,
        selection: selection ? { winner: selection.winner, reason: selection.reason, by: selection.by } : null,
        ...(isOpen && { waitKey: question.key }),
      };
    },
  );
}

async function openContest({ run, step }: Target, context: Context): Promise<Contest> {
  const isNamed = ({ label, stepKey, waitKey }: Contest) =>
    step === undefined || [label, stepKey, waitKey].includes(step);
  const open = (await list(run, context)).filter((contest) => contest.status === 'waiting' && isNamed(contest));
  if (open.length === 1) return open[0]!;
  if (open.length > 1) {
    const listed = open.map(({ stepKey, label }) => `\n  ${stepKey}  ${label}`).join('');
    throw new CairnError('AMBIGUOUS_STEP', `Run ${run} waits for ${open.length} selections:${listed}`, {
      hint: 'Name one with `--step KEY`.',
    });
  }
  throw new CairnError(
    'NO_WAIT',
    `Run ${run} does not wait for a candidate to be selected${step ? ` at "${step}"` : ''}.`,
    {
      hint: `Only \`bestOf\` with \`judges: 'person'\` does. See \`cairn candidate list ${run}\`.`,
    },
  );
}

function pick({ candidates, runId }: Contest, reference: string): Contest['candidates'][number] {
  const found =
    candidates.find(({ name }) => name.toLowerCase() === reference.toLowerCase()) ??
    candidates.find(({ number }) => String(number) === reference);
  const hint = `\`cairn candidate list ${runId}\` shows them.`;
  const names = candidates.map(({ name }) => name);
  if (!found) throw badUsage(`There is no candidate "${reference}".`, didYouMean(reference, names) + hint);
  if (found.disqualified) throw badUsage(`${found.name} failed its check, and is out.`, hint);
  return found;
}

function readScores(words: string[], criteria: Criteria): Score['scores'] {
  const names = Object.keys(criteria);
  const hint = `Give ${names.map((name) => `--score ${shellWord(`${name}=N`)}`).join(' ')}, each from 0 to 10.`;
  const given = new Map<string | undefined, number>();
  for (const word of words) {
    const [, typed, number = ''] = /^(?:(.+)=)?\s*(\d+(?:\.\d+)?)$/.exec(word.trim()) ?? [];
    const name = names.find((each) => each.toLowerCase() === typed?.trim().toLowerCase());
    if (number === '' || Number(number) > 10) throw badUsage(`"${word}" is no score from 0 to 10.`, hint);
    if (typed !== undefined && !name) throw badUsage(`There is no criterion "${typed}".`, hint);
    given.set(name, Number(number));
  }
  const unscored = given.has(undefined) ? [] : names.filter((name) => !given.has(name));
  if (unscored.length > 0) throw badUsage(`It has no score for ${unscored.join(', ')}.`, hint);
  return Object.fromEntries(names.map((name) => [name, given.get(name) ?? given.get(undefined)!]));
}
