import type { Missing } from '../core/findings.ts';
import type { Schema } from '../core/schema/types.ts';
import { excerpt, paragraphs } from '../core/text.ts';
import { expect } from '../engine/options.ts';
import { asText, DATA_RULE, fence } from './fence.ts';
import { all, gather, majorityOf, namesOf } from './gather.ts';
import { checkPattern, expectCount, type TeamOptions } from './options.ts';
import { recordJoin } from './record.ts';
import { type Member, seatOf } from './seats.ts';

export interface MapReduceOptions<Item, Mapped, Value> extends TeamOptions {
  /** What an agent does with each item, or a function that does it. */
  map: string | ((item: Item, index: number) => Mapped | Promise<Mapped>);
  /** How an agent joins the results, or a function that does. In a tree it also gets what it gave before. */
  reduce:
    | string
    | ((parts: (Mapped | Value)[], place: { isFinal: boolean; missing: Missing[] }) => Value | Promise<Value>);
  /** What every agent should know besides. */
  context?: unknown;
  mapper?: Member;
  reducer?: Member;
  /** For the final answer. */
  schema?: Schema;
  /** How many characters of results one reduction takes (default 100,000). It takes at least two results. */
  maxLength?: number;
  /** How many items must have a result (default: a majority). */
  quorum?: number;
}

export interface Reduced<Mapped, Value> {
  /** `partial` if some items are missing, and `undecided` below quorum or with no items. */
  verdict: 'complete' | 'partial' | 'undecided';
  value: Value | null;
  /** By item. A missing one has `null`. */
  results: (Mapped | null)[];
  missing: Missing[];
}

interface Part<T> {
  name: string;
  value: T;
}

/** Works on each item apart and joins the results, in a tree when they outgrow one prompt. */
export async function mapReduce<Item, Mapped = string, Value = string>(
  items: readonly Item[],
  options: MapReduceOptions<Item, Mapped, Value>,
): Promise<Reduced<Mapped, Value>> {
  checkPattern('mapReduce', options, [
    'map',
    'reduce',
    'context',
    'mapper',
    'reducer',
    'schema',
    'maxLength',
    'quorum',
  ]);
  expect(Array.isArray(items), 'The items of mapReduce()', 'an array', items);
  const {
    map,
    reduce,
    context,
    mapper,
    reducer,
    schema,
    maxLength = 100_000,
    quorum = majorityOf(items.length),
    label = 'map-reduce',
    ...shared
  } = options;
  for (const [name, given] of Object.entries({ map, reduce }))
    expect(
      typeof given === 'function' || (typeof given === 'string' && /\S/.test(given)),
      name,
      'a prompt or a function',
      given,
    );
  expectCount('maxLength', maxLength, 1, 1e8);
  expectCount('quorum', quorum, 1, Math.max(items.length, 1));
  const [mapSeat, reduceSeat] = [seatOf('mapper', mapper, shared), seatOf('reducer', reducer, shared)];
  const background = context !== undefined && fence('Background', context);

  const results: (Mapped | null)[] = items.map(() => null);
  const { present, missing } = await gather(items, nameOf, async (item, index): Promise<Part<Mapped | Value>> => {
    const name = nameOf(item);
    const form = { label: `${label}: map ${name}`, sandbox: 'readonly' } as const;
    const value =
      typeof map === 'function'
        ? await map(item, index)
        : (await mapSeat.ask<Mapped>(paragraphs(map, background, fence('The item', item), DATA_RULE), form)).value;
    results[index] = value;
    return { name, value };
  });
  const without = missing.length > 0 ? ` Missing: ${namesOf(missing)}.` : '';
  if (present.length < quorum) {
    await recordJoin(
      'mapReduce',
      label,
      `Undecided: ${present.length} of ${items.length} items had a result, and it needs ${quorum}.${without}`,
      missing,
    );
    return { verdict: 'undecided', value: null, results, missing };
  }

  const join = async (parts: Part<Mapped | Value>[], name: string, isFinal: boolean): Promise<Value> => {
    if (typeof reduce === 'function')
      return reduce(
        parts.map(({ value }) => value),
        { isFinal, missing },
      );
    const form = { label: `${label}: ${name}`, schema: isFinal ? schema : undefined, sandbox: 'readonly' } as const;
    return (await reduceSeat.ask<Value>(reducePrompt(paragraphs(reduce, background), parts, isFinal, missing), form))
      .value;
  };
  let groups = pack(present, maxLength);
  for (let level = 1; groups.length > 1; level++) {
    const joined = await all(groups, async (group, index) => {
      const name = `group ${level}.${index + 1}`;
      return group.length === 1 ? group[0]! : { name, value: await join(group, name, false) };
    });
    groups = pack(joined, maxLength);
  }
  const value = await join(groups[0]!, 'reduce', true);
  await recordJoin(
    'mapReduce',
    label,
    `Joined the results of ${present.length} of ${items.length} items.${without}`,
    missing,
  );
  return { verdict: missing.length > 0 ? 'partial' : 'complete', value, results, missing };
}

/** Every group but the last has two parts or more, so each level halves their number and the tree ends. */
function pack<T>(parts: Part<T>[], maxLength: number): Part<T>[][] {
  const groups: Part<T>[][] = [[]];
  let length = 0;
  for (const part of parts) {
    const own = asText(part.value).length;
    if (length + own > maxLength && groups.at(-1)!.length >= 2) {
      groups.push([]);
      length = 0;
    }
    groups.at(-1)!.push(part);
    length += own;
  }
  return groups;
}

function nameOf(item: unknown): string {
  const { name, title, path, id } = Object(item);
  return excerpt(asText(name ?? title ?? path ?? id ?? item));
}

function reducePrompt(instruction: string, parts: Part<unknown>[], isFinal: boolean, missing: Missing[]): string {
  return paragraphs(
    instruction,
    !isFinal &&
      'You see only some of the results, and your answer will be joined with others. Keep every fact, source and disagreement that the final answer may need, and drop repetition.',
    ...parts.map(({ name, value }) => fence(`The result for ${JSON.stringify(name)}`, value)),
    isFinal &&
      missing.length > 0 &&
      fence('These items have no result. Say so, and assume nothing about them', namesOf(missing)),
    DATA_RULE,
  );
}
