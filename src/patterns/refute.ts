import type { Verdict, Vote } from '../core/findings.ts';
import { excerpt, paragraphs } from '../core/text.ts';
import { expect } from '../engine/options.ts';
import { asText, DATA_RULE, fence } from './fence.ts';
import { all, gatherSeats, majorityOf } from './gather.ts';
import { checkPattern, expectCount, type TeamOptions } from './options.ts';
import { record } from './record.ts';
import { WORDS } from './schemas.ts';
import { type Member, type Seat, seatsOf } from './seats.ts';

export interface RefuteOptions extends TeamOptions {
  /** The default is 3, each with another lens. */
  voters?: number | readonly Member[];
  /** How many votes one side needs. The default is a majority of all voters, the missing too. */
  quorum?: number;
  /** What the voters should know besides the claim. */
  context?: unknown;
}

const LENSES = [
  'whether the sources really say what the claim takes them to say',
  'what the claim overlooks: a guard, a caller, a setting or a source that points the other way',
  'whether the stated consequence follows, in a concrete case that can really occur',
];
const BALLOT = { reason: WORDS, vote: { type: 'string', enum: ['upheld', 'refuted', 'unsure'] } };

/** Has independent voters try to disprove each claim. A voter that fails is a missing vote, and never a no. */
export async function refute<Claim>(claims: readonly Claim[], options: RefuteOptions = {}): Promise<Verdict<Claim>[]> {
  checkPattern('refute', options, ['voters', 'quorum', 'context']);
  expect(
    Array.isArray(claims),
    'The claims of refute()',
    'an array',
    claims,
    "Of findings(), pass the answer's `findings`.",
  );
  const { voters = 3, quorum: given, context, label = 'refute', ...shared } = options;
  const seats = seatsOf('voter', voters, shared, LENSES);
  const quorum = given ?? majorityOf(seats.length);
  expectCount('quorum', quorum, 1, seats.length);

  const decide = async (shown: string, index: number): Promise<Verdict<Claim>> => {
    const claim = claims[index]!;
    const title = `${label} ${excerpt(asText(Object(claim).title ?? claim), 40)}`;
    const { present: votes, missing } = await gatherSeats(seats, async (seat): Promise<Vote> => {
      const form = { label: `${title}: ${seat.name}`, fields: BALLOT, sandbox: 'readonly' } as const;
      const { value, step } = await seat.ask<Vote>(promptFor(seat, shown, context), form);
      return { voter: seat.name, step, vote: value.vote, reason: value.reason };
    });
    const verdict = { claim, verdict: tally(votes, quorum), votes, missing, quorum };
    await record('verdict', title, verdict);
    return verdict;
  };
  // A finding's id changes when a resume merges in an answer that was missing, and its votes must outlast that.
  return all(
    claims.map((claim) => asText(Object(claim).claimedBy ? { ...claim, id: undefined } : claim)),
    decide,
  );
}

function tally(votes: Vote[], quorum: number): Verdict['verdict'] {
  const count = (side: string) => votes.filter(({ vote }) => vote === side).length;
  const [upheld, refuted] = [count('upheld'), count('refuted')];
  if (upheld === refuted || Math.max(upheld, refuted) < quorum) return 'undecided';
  return upheld > refuted ? 'upheld' : 'refuted';
}

function promptFor({ name, lens }: Seat, claim: string, context: unknown): string {
  return paragraphs(
    `You are ${name}, one of several who each try on their own to refute a claim. Go to the sources yourself, and take nothing on its author's word.`,
    lens && `Look above all at this: ${lens}`,
    context !== undefined && fence('Background', context),
    fence('The claim', claim),
    DATA_RULE,
    'Vote "refuted" if you found why it is wrong, "upheld" if you checked it and it holds, and "unsure" if you could not tell. In your reason, say what you looked at and what you saw.',
  );
}
