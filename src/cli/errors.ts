import { relative } from 'node:path';
import { CairnError, type ErrorData, toErrorData } from '../core/errors.ts';
import { indent } from '../core/text.ts';
import { BAD_USAGE } from './exit-codes.ts';
import { jsonLine, type Paint, painter, printable, writeErr, writeOut } from './terminal.ts';

const STORE_CODES = ['STORE_LOCKED', 'STORE_DAMAGED', 'STORE_UNWRITABLE', 'DISK_FULL'];

/** For an error that kept a command from doing anything. Gives the exit code. */
export function reportError(thrown: unknown, json = false): number {
  const error = toErrorData(thrown, 'INTERNAL');
  if (json) writeOut(jsonLine({ error }));
  writeErr(`${describeError(error, painter(process.stderr))}\n`);
  if (thrown instanceof CairnError) return STORE_CODES.includes(error.code) ? 1 : BAD_USAGE;
  writeErr(`${printable(String(Object(thrown).stack))}\n`);
  return 1;
}

export function describeError({ code, message, place, hint }: ErrorData, paint: Paint): string {
  const near = place && relative('.', place);
  const where = place && `at ${near!.startsWith('..') ? place : near}`;
  const rest = [where, hint].filter(Boolean).map((line) => `\n${indent(printable(line!))}`);
  return `${paint('red', printable(`${code}:`))} ${printable(message)}${rest.join('')}`;
}
