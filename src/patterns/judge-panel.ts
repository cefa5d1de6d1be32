import type { Criteria, Judgement, Score } from '../core/findings.ts';
import { isRecord } from '../core/json.ts';
import { closedObject } from '../core/schema/closed.ts';
import { paragraphs } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { expect } from '../engine/options.ts';
import { perform } from '../engine/perform.ts';
import type { Change } from '../steps/worktree/index.ts';
import { DATA_RULE, fence } from './fence.ts';
import { gatherSeats, majorityOf } from './gather.ts';
import { checkPattern, expectCount, type TeamOptions } from './options.ts';
import { record } from './record.ts';
import { WORDS } from './schemas.ts';
import { aggregateOf, AGGREGATES, type CriteriaOption, toCriteria, totalOf } from './scores.ts';
import { type Member, type Seat, seatsOf } from './seats.ts';

export interface PanelOptions extends TeamOptions {
  /** The default is 3. */
  judges?: number | readonly Member[];
  criteria?: CriteriaOption;
  /** What the work was meant to do. */
  task?: string;
  /** The default is the median, which one stray judge cannot move. */
  aggregate?: Judgement['aggregate'];
  /** The score, of 10, from which it passes (default 7). */
  threshold?: number;
  /** How many judges must answer (default: a majority). */
  quorum?: number;
}

export const PANEL_OPTIONS = ['judges', 'criteria', 'aggregate', 'threshold', 'quorum'];

const MAX_DIFF_LENGTH = 200_000;
// From the top down, since the mock takes the first.
const MARK = { type: 'integer', enum: [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0] };

/** Has independent judges score a value, or the diff of a change. Each must give a rationale. */
export async function judgePanel(subject: unknown, options: PanelOptions = {}): Promise<Judgement> {
  checkPattern('judgePanel', options, [...PANEL_OPTIONS, 'task']);
  expect(subject !== undefined && subject !== null, 'What judgePanel() judges', 'a value or a change', subject);
  const { label = 'judge', ...settings } = options;
  return panelOf(settings)(subject, label);
}

/** @internal Checks the options before any work is paid for. */
export function panelOf(options: PanelOptions): (subject: unknown, name: string) => Promise<Judgement> {
  const { judges = 3, criteria: listed, task, aggregate = 'median', threshold = 7, quorum: given, ...shared } = options;
  const seats = seatsOf('judge', judges, shared);
  const quorum = given ?? majorityOf(seats.length);
  const criteria = toCriteria(listed);
  expectCount('quorum', quorum, 1, seats.length);
  expect(AGGREGATES.includes(aggregate), 'aggregate', `one of ${AGGREGATES.join(', ')}`, aggregate);
  expect(typeof threshold === 'number' && threshold >= 0 && threshold <= 10, 'threshold', 'from 0 to 10', threshold);
  const marks = closedObject(Object.fromEntries(Object.keys(criteria).map((name) => [name, MARK])));

  return async (subject, name) => {
    const work = isChange(subject) ? await describeChange(subject) : fence('The work', subject);
    const { present: votes, missing } = await gatherSeats(seats, async (seat): Promise<Score> => {
      const form = {
        label: `${name}: ${seat.name}`,
        fields: { rationale: WORDS, scores: marks },
        sandbox: 'readonly',
      } as const;
      const { value, step } = await seat.ask<Score>(promptFor(seat, task, work, criteria), form);
      const { scores, rationale } = value;
      return { judge: seat.name, step, scores, total: totalOf(scores, criteria), rationale };
    });
    const score = votes.length < quorum ? null : aggregateOf(votes, aggregate);
    const verdict = score === null ? 'undecided' : score >= threshold ? 'pass' : 'fail';
    return record('judgement', name, {
      subject: name,
      verdict,
      score,
      aggregate,
      threshold,
      quorum,
      criteria,
      votes,
      missing,
    });
  };
}

function promptFor({ name, lens }: Seat, task: string | undefined, work: string, criteria: Criteria): string {
  const lines = Object.entries(criteria).map(
    ([key, { description }]) => `- ${key}${description && `: ${description}`}`,
  );
  return paragraphs(
    `You are ${name}, one of several who each judge a piece of work on their own.`,
    lens && `Look above all at this: ${lens}`,
    task !== undefined && fence('What it was meant to do', task),
    work,
    DATA_RULE,
    `Score it on each of these, in whole numbers from 0 (worthless) through 7 (good enough to use) to 10 (nothing to improve):\n${lines.join('\n')}`,
    'Judge what it does, not its length or what it says of itself. First write a rationale that names its concrete strengths and faults.',
  );
}

function isChange(subject: unknown): subject is Change {
  return (
    isRecord(subject) &&
    Array.isArray(subject.files) &&
    [subject.base, subject.commit].every((id) => /^[\da-f]{40,64}$/.test(String(id)))
  );
}

async function describeChange({ base, commit, value, files }: Change): Promise<string> {
  const diff = files.length === 0 ? '' : await recordDiff(base, commit);
  return paragraphs(
    value !== undefined && fence("Its author's account", value),
    diff
      ? fence(
          'The work, as a diff that is not applied to the files that you see',
          diff.slice(0, MAX_DIFF_LENGTH).toWellFormed(),
        )
      : 'It changed no file.',
    diff.length > MAX_DIFF_LENGTH && `That is cut short. All of it: git diff ${base} ${commit}`,
  );
}

/** A step, so that the judges' prompts can be built again where the commits are not, as in a replay on a fresh clone. */
function recordDiff(base: string, commit: string): Promise<string> {
  const branch = Branch.current('judgePanel()');
  return perform(branch, {
    kind: 'function',
    identity: ['diff', base, commit],
    title: `diff of ${commit.slice(0, 12)}`,
    options: {},
    async run() {
      const { repository } = await (await import('../steps/worktree/home.ts')).homeOf(branch.pass);
      return (await repository.diff(base, commit)).slice(0, MAX_DIFF_LENGTH + 1);
    },
  });
}
