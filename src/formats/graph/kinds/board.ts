import { z } from 'zod';
import type { BoardQuery, EntryChanges, NewEntry } from '../../../core/board.ts';
import { checkChanges, checkEntry, checkQuery } from '../../../core/board-input.ts';
import { isRecord } from '../../../core/json.ts';
import { role } from '../../../patterns/role.ts';
import { board } from '../../../steps/board/index.ts';
import { asText } from '../expressions.ts';
import { DEADLINE, map, text } from '../fields.ts';
import { kind, type Preparation } from '../kind.ts';
import { reporting } from '../problems.ts';
import { hasExpression } from '../templates.ts';
import { ROLE, roleNamed } from './roles.ts';

/** What stands in for an expression when a file is checked. Any other field takes a text. */
const STAND_INS: Record<string, unknown> = {
  kind: 'decision',
  scope: 'run',
  limit: 1,
  offset: 0,
  asOf: 0,
  conflicting: true,
  latest: true,
  superseded: true,
};

const fields = z.union([text, map]);

export const boardWrite = kind({
  fields: { boardWrite: fields.describe('An entry to add to the board.'), ...ROLE },
  prepare: checking('boardWrite', checkEntry),
  run: async (step, { label }) => ({
    output: await boardOf(step).write(step.boardWrite as unknown as NewEntry, { label }),
  }),
});

export const boardUpdate = kind({
  fields: {
    boardUpdate: text.describe('The id of an entry.'),
    set: fields.describe('Its fields that change.'),
    ...ROLE,
  },
  prepare: checking('set', checkChanges),
  run: async (step, { label }) => ({
    output: await boardOf(step).update(asText(step.boardUpdate), step.set as EntryChanges, { label }),
  }),
});

export const boardRead = kind({
  fields: { boardRead: fields.describe('A query. The output is the list of entries that match.'), ...ROLE },
  prepare: checking('boardRead', checkQuery),
  run: async (step, { label }) => ({ output: await boardOf(step).read(step.boardRead as BoardQuery, { label }) }),
});

export const boardWait = kind({
  fields: { boardWait: fields.describe('A query. It waits for an entry that matches.'), ...DEADLINE, ...ROLE },
  waits: true,
  prepare: checking('boardWait', checkQuery),
  run: async ({ boardWait: query, timeout, ...step }, { label, signal }) => ({
    output: await boardOf(step).waitFor(query as BoardQuery, { label, signal, timeout }),
  }),
});

function boardOf(step: { role?: unknown }): typeof board {
  return step.role ? role(step.role as never).board : board;
}

function checking(field: string, check: (given: unknown) => unknown) {
  return (step: Record<string, unknown>, preparation: Preparation) => {
    const { report } = preparation;
    if (step.role) step.role = roleNamed(step.role, ['role'], preparation);
    const given = step[field];
    if (typeof given === 'string' && hasExpression(given)) return;
    const known = ([name, value]: [string, unknown]) => [
      name,
      hasExpression(value) ? (STAND_INS[name] ?? name) : value,
    ];
    reporting(report, [field], () =>
      check(isRecord(given) ? Object.fromEntries(Object.entries(given).map(known)) : given),
    );
  };
}
