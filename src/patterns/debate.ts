import type { Missing } from '../core/findings.ts';
import type { Schema } from '../core/schema/types.ts';
import { paragraphs, plural } from '../core/text.ts';
import { DATA_RULE, fence } from './fence.ts';
import { gatherSeats, majorityOf, namesOf } from './gather.ts';
import { checkPattern, expectCount, expectText, type TeamOptions } from './options.ts';
import { recordJoin } from './record.ts';
import { type Member, type Seat, seatOf, seatsOf } from './seats.ts';

export interface DebateOptions extends TeamOptions {
  /** The default is 2. A `lens` is the position that a side takes. */
  sides?: number | readonly Member[];
  /** The default is 2. */
  rounds?: number;
  /** Who weighs the debate and answers. */
  chair?: Member;
  /** For the chair's answer. */
  schema?: Schema;
  /** What all should know besides the question. */
  context?: unknown;
  /** How many sides must speak in each round (default: a majority). */
  quorum?: number;
}

export interface Debate<Value> {
  verdict: 'decided' | 'undecided';
  /** The chair's answer. */
  value: Value | null;
  rounds: Speech[][];
  missing: Missing[];
}

interface Speech {
  side: string;
  step: string;
  text: string;
}

const POSITIONS = [
  'the strongest case for it, or for the most obvious answer',
  'the strongest case against it, or for the best other answer',
  'what both of the obvious sides overlook',
];

/** Sides argue in rounds, each seeing all that was said before, and then a chair answers. */
export async function debate<Value = string>(question: string, options: DebateOptions = {}): Promise<Debate<Value>> {
  checkPattern('debate', options, ['sides', 'rounds', 'chair', 'schema', 'context', 'quorum']);
  expectText('The question of debate()', question);
  const { sides = 2, rounds: limit = 2, chair, schema, context, quorum: given, label = 'debate', ...shared } = options;
  const seats = seatsOf('side', sides, shared, POSITIONS);
  const chairSeat = seatOf('chair', chair, shared);
  const quorum = given ?? majorityOf(seats.length);
  expectCount('The number of sides', seats.length, 2);
  expectCount('rounds', limit);
  expectCount('quorum', quorum, 1, seats.length);

  const topic = paragraphs(`The question: ${question}`, context !== undefined && fence('Background', context));
  const rounds: Speech[][] = [];
  const missing: Missing[] = [];
  const end = async (outcome: string, answer?: { value: Value }): Promise<Debate<Value>> => {
    await recordJoin(
      'debate',
      label,
      missing.length > 0 ? `${outcome} Missing: ${namesOf(missing)}.` : outcome,
      missing,
    );
    return { verdict: answer ? 'decided' : 'undecided', value: answer ? answer.value : null, rounds, missing };
  };

  for (let round = 1; round <= limit; round++) {
    const spoken = await gatherSeats(seats, async (seat): Promise<Speech> => {
      const form = { label: `${label} round ${round}: ${seat.name}`, sandbox: 'readonly' } as const;
      const { value, step } = await seat.ask(speechPrompt(seat, topic, rounds), form);
      return { side: seat.name, step, text: value };
    });
    rounds.push(spoken.present);
    missing.push(...spoken.missing.map((each) => ({ ...each, name: `${each.name} in round ${round}` })));
    if (spoken.present.length < quorum) return end(`Undecided: too few sides spoke in round ${round}.`);
  }
  const form = { label: `${label}: ${chairSeat.name}`, schema, sandbox: 'readonly' } as const;
  const weighed = await gatherSeats([chairSeat], (seat) => seat.ask<Value>(chairPrompt(topic, rounds, missing), form));
  missing.push(...weighed.missing);
  const [answer] = weighed.present;
  return end(
    answer ? `Decided by ${chairSeat.name} after ${plural(limit, 'round')}.` : 'Undecided: the chair gave no answer.',
    answer,
  );
}

function speechPrompt({ name, lens }: Seat, topic: string, rounds: Speech[][]): string {
  return paragraphs(
    `You are ${name} in round ${rounds.length + 1} of a debate.`,
    topic,
    lens && `You argue this: ${lens}`,
    ...transcript(rounds),
    DATA_RULE,
    rounds.length === 0
      ? 'Make your case, briefly, from facts that the others can check.'
      : 'Answer the strongest points of the others. Concede what they have shown, and do not repeat yourself.',
  );
}

function chairPrompt(topic: string, rounds: Speech[][], missing: Missing[]): string {
  return paragraphs(
    'You chair a debate that has just ended, and took no side in it.',
    topic,
    ...transcript(rounds),
    missing.length > 0 && `Not heard, which is no concession: ${namesOf(missing)}.`,
    DATA_RULE,
    'Check the facts on which it turns, where you can. Give your answer first, then the arguments that decided it, then what is still in dispute.',
  );
}

function transcript(rounds: Speech[][]): string[] {
  return rounds.flatMap((speeches, index) =>
    speeches.map(({ side, text }) => fence(`Round ${index + 1}, ${side}`, text)),
  );
}
