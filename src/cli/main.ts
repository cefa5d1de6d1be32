#!/usr/bin/env node
import { CommanderError } from 'commander';
import { reportError } from './errors.ts';
import { BAD_USAGE } from './exit-codes.ts';
import { buildProgram, type Request } from './program.ts';
import { respond } from './respond.ts';
import type { OwnTask } from './self.ts';
import { exit } from './terminal.ts';
import { usageError } from './usage.ts';

// Not awaited at the top level: a workflow imports modules of this bundle, and would wait for this one to finish.
void main().then(exit);

async function main(): Promise<number> {
  let request: Request | OwnTask | undefined;
  const program = buildProgram((parsed) => (request = parsed), process.argv[2]);
  try {
    program.parse(process.argv.length > 2 ? process.argv : [...process.argv, '--help']);
    return await (typeof request === 'function' ? request() : respond(request!));
  } catch (error) {
    const json = process.argv.includes('--json');
    if (!(error instanceof CommanderError)) return reportError(error, json);
    if (error.exitCode === 0) return 0;
    if (error.code === 'commander.help') return BAD_USAGE;
    return reportError(usageError(program, error), json);
  }
}
