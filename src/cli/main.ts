#!/usr/bin/env node
import { CommanderError } from 'commander';
import { CairnError, toErrorData } from '../core/errors.ts';
import { reportError } from './errors.ts';
import { BAD_USAGE } from './exit-codes.ts';
import { buildProgram, type Request } from './program.ts';
import { respond } from './respond.ts';
import type { OwnTask } from './self.ts';
import { exit } from './terminal.ts';

// Not awaited at the top level: a workflow imports modules of this bundle, and would wait for this one to finish.
void main().then(exit);

async function main(): Promise<number> {
  let request: Request | OwnTask | undefined;
  const program = buildProgram((parsed) => (request = parsed));
  try {
    program.parse(process.argv.length > 2 ? process.argv : [...process.argv, '--help']);
    return await (typeof request === 'function' ? request() : respond(request!));
  } catch (error) {
    const json = process.argv.includes('--json');
    if (!(error instanceof CommanderError)) return reportError(error, json);
    if (error.exitCode === 0) return 0;
    if (error.code === 'commander.help') return BAD_USAGE;
    const command = program.commands.find((each) => each.name() === program.args[0])?.name();
    const [message = '', ...suggestion] = toErrorData(error)
      .message.replace(/^error: /, '')
      .split('\n');
    const hint = [
      ...suggestion.map((line) => line.slice(1, -1)),
      `See \`cairn ${command ? `${command} ` : ''}--help\`.`,
    ].join(' ');
    return reportError(new CairnError('BAD_USAGE', message, { hint }), json);
  }
}
