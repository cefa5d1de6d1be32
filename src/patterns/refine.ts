import type { Missing } from '../core/findings.ts';
import type { Schema } from '../core/schema/types.ts';
import { paragraphs } from '../core/text.ts';
import { DATA_RULE, fence } from './fence.ts';
import { gatherSeats } from './gather.ts';
import { checkPattern, expectCount, expectFunctions, expectText, type TeamOptions } from './options.ts';
import { recordJoin } from './record.ts';
import { WORDS } from './schemas.ts';
import { forJudges, type Member, type Seat, seatOf } from './seats.ts';

export interface Review {
  accepted: boolean;
  feedback: string;
}

export interface RefineOptions<Value> extends TeamOptions {
  author?: Member;
  critic?: Member;
  /** What the critic holds the work to, besides the task. */
  criteria?: string;
  /** How many drafts at most (default 3). */
  rounds?: number;
  /** For the author's answer. */
  schema?: Schema;
  /** Makes a draft, in place of the author. */
  make?(last: { round: number; draft?: Value; feedback?: string }): Value | Promise<Value>;
  /** Judges a draft, in place of the critic. */
  review?(draft: Value, round: number): Review | Promise<Review>;
}

export interface Refined<Value> {
  /** `rejected` if the last round's draft was, and `undecided` if its review is missing. */
  verdict: 'accepted' | 'rejected' | 'undecided';
  /** The last draft, whatever the verdict. */
  value: Value;
  reviews: Review[];
  missing: Missing[];
}

const REVIEW = { feedback: WORDS, accepted: { type: 'boolean' } };

/** An author drafts and a critic reviews, until the critic accepts or the rounds are spent. */
export async function refine<Value = string>(
  task: string,
  options: RefineOptions<Value> = {},
): Promise<Refined<Value>> {
  checkPattern('refine', options, ['author', 'critic', 'criteria', 'rounds', 'schema', 'make', 'review']);
  expectText('The task of refine()', task);
  const { author, critic, criteria, rounds = 3, schema, make, review, label = 'refine', ...shared } = options;
  expectCount('rounds', rounds);
  expectFunctions({ make, review });
  const [authorSeat, criticSeat] = [seatOf('author', author, shared), seatOf('critic', critic, forJudges(shared))];

  const reviews: Review[] = [];
  let draft: Value | undefined;
  for (let round = 1; ; round++) {
    const feedback = reviews.at(-1)?.feedback;
    const labelOf = ({ name }: Seat) => `${label} round ${round}: ${name}`;
    const value: Value = make
      ? await make({ round, draft, feedback })
      : (await authorSeat.ask<Value>(draftPrompt(task, draft, feedback), { label: labelOf(authorSeat), schema })).value;
    const { present, missing } = await gatherSeats([criticSeat], async (seat) => {
      if (review) return review(value, round);
      const form = { label: labelOf(seat), fields: REVIEW, sandbox: 'readonly' } as const;
      return (await seat.ask<Review>(reviewPrompt(seat, task, criteria, value, feedback), form)).value;
    });
    reviews.push(...present.map((each) => ({ accepted: each.accepted === true, feedback: each.feedback })));
    draft = value;

    const verdict = missing.length > 0 ? 'undecided' : reviews.at(-1)!.accepted ? 'accepted' : 'rejected';
    if (verdict === 'rejected' && round < rounds) continue;
    const outcome =
      verdict === 'undecided'
        ? `Undecided: draft ${round} has no review.`
        : `Draft ${round} was ${verdict} by ${criticSeat.name}: ${reviews.at(-1)!.feedback}`;
    await recordJoin('refine', label, outcome, missing);
    return { verdict, value, reviews, missing };
  }
}

function draftPrompt(task: string, draft: unknown, feedback: string | undefined): string {
  if (draft === undefined) return task;
  return paragraphs(
    task,
    'This was tried before, and any edits of that try are in the files.',
    fence('The last draft', draft),
    fence('Its review', feedback),
    DATA_RULE,
    'Mend what the review rightly faults, keep what is good, and give the whole new version.',
  );
}

function reviewPrompt(
  { name, lens }: Seat,
  task: string,
  criteria: string | undefined,
  draft: unknown,
  earlier: string | undefined,
): string {
  return paragraphs(
    `You are ${name}, and review a draft. If it speaks of edits, look at the files and not at its word.`,
    lens && `Look above all at this: ${lens}`,
    fence('What it was meant to do', task),
    criteria && `It must meet this: ${criteria}`,
    earlier !== undefined && fence('The review of the draft before', earlier),
    fence('The draft', draft),
    DATA_RULE,
    'Accept it if it does the job and only matters of taste remain. Otherwise say exactly what must change, the worst first.',
  );
}
