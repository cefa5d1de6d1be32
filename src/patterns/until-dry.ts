import type { Finding, Missing } from '../core/findings.ts';
import { canonical } from '../core/key.ts';
import { paragraphs, plural } from '../core/text.ts';
import { expect } from '../engine/options.ts';
import { DATA_RULE, fence } from './fence.ts';
import { findings } from './findings.ts';
import { gather } from './gather.ts';
import { mergeFindings } from './merge.ts';
import { checkPattern, expectCount, expectFunctions, expectText, type TeamOptions } from './options.ts';
import { recordJoin } from './record.ts';

export interface UntilDryOptions<Item> extends TeamOptions {
  /** How many at most (default 5). */
  rounds?: number;
  /** How many in a row must bring nothing new (default 1). */
  dryRounds?: number;
  /** What makes two items the same. By default findings are merged, and other items compared whole. */
  key?(item: Item): unknown;
}

export interface Searched<Item> {
  /** `unfinished` if the rounds ran out first, and `undecided` if one failed. */
  verdict: 'dry' | 'unfinished' | 'undecided';
  items: Item[];
  rounds: number;
  missing: Missing[];
}

type Search<Item> = (state: { round: number; seen: readonly Item[] }) => readonly Item[] | Promise<readonly Item[]>;

/** Searches again and again until nothing new turns up. A prompt is given to `findings`, with what is known so far. */
export function untilDry(prompt: string, options?: UntilDryOptions<Finding>): Promise<Searched<Finding>>;
export function untilDry<Item>(search: Search<Item>, options?: UntilDryOptions<Item>): Promise<Searched<Item>>;
export async function untilDry<Item>(
  given: string | Search<Item>,
  options: UntilDryOptions<Item> = {},
): Promise<Searched<Item>> {
  checkPattern('untilDry', options, ['rounds', 'dryRounds', 'key']);
  const { rounds = 5, dryRounds = 1, key, label = 'search', ...shared } = options;
  if (typeof given !== 'function') expectText('The prompt of untilDry()', given);
  expectCount('rounds', rounds);
  expectCount('dryRounds', dryRounds, 1, rounds);
  expectFunctions({ key });
  const search = async (round: number, seen: Item[]) => {
    if (typeof given === 'function') return given({ round, seen });
    return (await findings(searchPrompt(given, seen as Finding[]), { ...shared, label: `${label} round ${round}` }))
      .findings;
  };

  let items: Item[] = [];
  for (let round = 1, dry = 0; ; round++) {
    const { present, missing } = await gather([`round ${round}`], String, () => search(round, items));
    const [found = []] = present;
    expect(
      Array.isArray(found),
      'What a search gives',
      'an array',
      found,
      "Of findings(), give the answer's `findings`.",
    );
    const before = items.length;
    items = distinct([...items, ...(found as Item[])], key);
    dry = items.length > before ? 0 : dry + 1;

    const verdict = missing.length > 0 ? 'undecided' : dry >= dryRounds ? 'dry' : 'unfinished';
    if (verdict === 'unfinished' && round < rounds) continue;
    const ending = {
      dry: 'and then nothing new',
      unfinished: 'and there may be more',
      undecided: 'of which the last failed',
    };
    await recordJoin(
      'untilDry',
      label,
      `Found ${items.length} in ${plural(round, 'round')}, ${ending[verdict]}.`,
      missing,
    );
    return { verdict, items, rounds: round, missing };
  }
}

function distinct<Item>(items: Item[], key?: (item: Item) => unknown): Item[] {
  if (!key && items.every((item) => Object(item).claimedBy)) return mergeFindings(items as Finding[]) as Item[];
  const first = new Map<string, Item>();
  for (const item of items) {
    const identity = canonical(key ? key(item) : item);
    if (!first.has(identity)) first.set(identity, item);
  }
  return [...first.values()];
}

function searchPrompt(prompt: string, seen: Finding[]): string {
  if (seen.length === 0) return prompt;
  const known = seen.map(
    ({ title, evidence: [first] }) => `- ${title}${first?.path ? ` (${first.path}:${first.line})` : ''}`,
  );
  return paragraphs(
    prompt,
    fence('Found already', known.join('\n')),
    DATA_RULE,
    'Report only what is not on that list. Look where the earlier searches did not.',
  );
}
