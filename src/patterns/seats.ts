import { isRecord } from '../core/json.ts';
import { closedObject } from '../core/schema/closed.ts';
import type { Schema } from '../core/schema/types.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import { type AgentOptions, checkAgentOptions } from '../steps/agent/options.ts';
import type { FindingsOptions } from './findings.ts';
import { expectCount, TEAM_OPTIONS, type TeamOptions } from './options.ts';
import { ask, callAs, type Role } from './role.ts';
import { evidenceSchema } from './schemas.ts';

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
