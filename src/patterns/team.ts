import { blamedSteps, CairnError, toErrorData } from '../core/errors.ts';
import type { Missing } from '../core/findings.ts';
import { isRecord } from '../core/json.ts';
import { closedObject } from '../core/schema/closed.ts';
import type { Schema } from '../core/schema/types.ts';
import { excerpt } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import { AGENT_OPTIONS, type AgentOptions, checkAgentOptions } from '../steps/agent/options.ts';
import { pipeline } from '../steps/fan-out.ts';
import type { FindingsOptions } from './findings.ts';
import { ask, callAs, type Role } from './role.ts';
import { evidenceSchema } from './schemas.ts';

const MAX_COUNT = 100;

/** The settings of every call of a pattern. A member's own come first. */
export type TeamOptions = Omit<FindingsOptions, 'artifacts' | 'isolation'>;

/** An agent's name, a role, or settings. A `lens` is what this one looks at, or the position that it takes. */
export type Member = string | Role | (TeamOptions & { name?: string; lens?: string; role?: Role });

export interface Seat {
  name: string;
  lens: string | undefined;
  /** With `fields`, the answer is an object that has them all. */
  ask<T = string>(prompt: string, form: Form): Promise<{ value: T; step: string }>;
}

interface Form {
  label: string;
  schema?: Schema;
  fields?: Record<string, object>;
  /** Unless the member or the pattern's caller names one. */
  sandbox?: 'readonly';
}

const TEAM_OPTIONS = [
  ...AGENT_OPTIONS.filter((name) => !/^(?:schema|artifacts|isolation)$/.test(name)),
  'requiresEvidence',
];

export function checkPattern(pattern: string, options: object, own: string[]): void {
  checkOptions(`${pattern}()`, options, [...own, ...TEAM_OPTIONS]);
}

export function expectCount(name: string, count: number, min = 1, max = MAX_COUNT): void {
  expect(Number.isInteger(count) && count >= min && count <= max, name, `a whole number from ${min} to ${max}`, count);
}

export function expectText(name: string, text: unknown): void {
  expect(typeof text === 'string' && /\S/.test(text), name, 'a text that is not blank', text);
}

export function majorityOf(count: number): number {
  return Math.floor(count / 2) + 1;
}

/** What lets the makers write is not meant for those who judge them. */
export function forJudges({ sandbox, ...shared }: TeamOptions): TeamOptions {
  return sandbox === 'workspace-write' || sandbox === 'none' ? shared : { ...shared, sandbox };
}

/** A number gives that many members, who take `lenses` in turn. */
export function seatsOf(
  noun: string,
  given: number | readonly Member[],
  shared: TeamOptions,
  lenses: string[] = [],
): Seat[] {
  expect(typeof given === 'number' || Array.isArray(given), `${noun}s`, 'a number or a list', given);
  expectCount(`The number of ${noun}s`, typeof given === 'number' ? given : given.length);
  const members =
    typeof given === 'number'
      ? Array.from({ length: given }, (_, at) => ({ lens: lenses[at % lenses.length] }))
      : given;
  const taken = new Set<string>();
  return members.map((member, index) => {
    const seat = seatOf(`${noun} ${index + 1}`, member, shared);
    while (taken.has(seat.name)) seat.name += ` ${index + 1}`;
    taken.add(seat.name);
    return seat;
  });
}

export function seatOf(defaultName: string, member: Member = {}, shared: TeamOptions): Seat {
  const isRole = isRecord(member) && 'definition' in member;
  const given = typeof member === 'string' ? { using: member } : isRole ? { role: member as Role } : member;
  checkOptions(`The ${defaultName}`, given as object, ['name', 'lens', 'role', ...TEAM_OPTIONS]);
  const { role, name = role?.definition.name ?? defaultName, lens, ...own } = given as Exclude<Member, string | Role>;
  // What the role sets is not overridden by what is meant for everyone.
  const common = Object.entries(shared).filter(
    ([key]) => key === 'system' || Object(role?.definition)[key] === undefined,
  );
  const settings: TeamOptions = { ...Object.fromEntries(common), ...own };
  // A misspelt agent is a mistake of the workflow, and no missing vote.
  const { requiresEvidence: _rule, ...ofAgent } = settings;
  checkAgentOptions(ofAgent, Branch.current(defaultName).pass.project.config);

  return {
    name,
    lens,
    ask(prompt, { label, fields, schema, sandbox }) {
      const call = (options: FindingsOptions) => {
        const all: FindingsOptions & AgentOptions = { ...options, label, sandbox: options.sandbox ?? sandbox, schema };
        if (fields) all.schema = closedObject(all.requiresEvidence ? { ...fields, evidence: evidenceSchema } : fields);
        return ask(prompt, all) as Promise<never>;
      };
      return role ? callAs(role.definition, settings, call) : call(settings);
    },
  };
}

/** Runs `work` for all at once. One that fails is missing: the run is `partial`, and a resume tries it again. */
export async function gather<Item, T>(
  items: readonly Item[],
  nameOf: (item: Item, index: number) => string,
  work: (item: Item, index: number) => T,
): Promise<{ present: Awaited<T>[]; missing: Missing[] }> {
  const { pass } = Branch.current('A pattern');
  const missing: Missing[] = [];
  const results = await pipeline(items, async (item, _item, index) => {
    try {
      return [await work(item, index)] as const;
    } catch (error) {
      const { code, message } = pass.describe(error, 'WORKFLOW_FAILED');
      const [step] = blamedSteps(error);
      missing[index] = {
        name: nameOf(item, index),
        ...(step && { step }),
        error: { code, message: excerpt(message, 300) },
      };
      throw error;
    }
  });
  return { present: results.flatMap((result) => result ?? []), missing: missing.filter(Boolean) };
}

export function gatherSeats<T>(seats: readonly Seat[], work: (seat: Seat, index: number) => T) {
  return gather(
    seats.map(({ name }) => name),
    String,
    (_name, index) => work(seats[index]!, index),
  );
}

export function namesOf(missing: readonly Missing[]): string {
  const rest = missing.length > 20 ? [`${missing.length - 20} more`] : [];
  return [...missing.slice(0, 20).map(({ name }) => name), ...rest].join(', ');
}

/** For work of which none may be missing. All of it runs to its end, so that a resume has only the failures left. */
export async function all<Item, T>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<T>,
): Promise<T[]> {
  const errors: unknown[] = [];
  const results = await pipeline(items, (item, _item, index) =>
    work(item, index).catch((error) => void errors.push(error)),
  );
  if (errors.length === 0) return results as T[];
  const { code, message, hint } = toErrorData(errors[0]);
  throw new CairnError(code, message, { hint, cause: new AggregateError(errors) });
}
