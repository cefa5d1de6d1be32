import { Writable } from 'node:stream';
import type { Command as Parser } from 'commander';
import { badUsage } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { didYouMean } from '../core/suggest.ts';
import { Store } from '../operations/context.ts';
import { type OperationName, operations } from '../operations/index.ts';
import { reportError } from './errors.ts';
import type { OwnTask } from './self.ts';
import { reserveStdout, writeOut } from './terminal.ts';

const CWD_FLAG = ['--cwd <dir>', 'Work in this folder, and in its project.'] as const;

/** The two ways in for an agent's platform. Each offers the table of operations, and so is not in it. */
export function addCallers(program: Parser, onTask: (task: OwnTask) => void, examples: (lines: string[]) => string) {
  program
    .command('mcp')
    .description('Offer Cairn to an agent as MCP tools, on stdio.')
    .option(...CWD_FLAG)
    .addHelpText('after', examples(['mcp', 'mcp --cwd ~/shop']))
    .action(({ cwd }) => onTask(() => serveTools(cwd)));
  program
    .command('call')
    .description('Do any operation, with JSON in and JSON out.')
    .argument('<operation>', 'Its name, such as dispatch or boardRead.')
    .option('--request <json|file>', 'Its fields as an object: JSON, a file, or - for stdin.', '{}')
    .option('--json', 'Print the result as JSON, as it always does.')
    .option(...CWD_FLAG)
    .addHelpText('after', examples(['call dispatch --request request.json', `call status --request '{"run":"last"}'`]))
    .action((name, { request, cwd }) =>
      onTask(() => call(name, request, cwd).catch((error: unknown) => reportError(error, true))),
    );
}

async function serveTools(cwd: string | undefined): Promise<number> {
  const store = new Store({ cwd });
  const output = new Writable({ write: (chunk, _encoding, done) => void writeOut(chunk, () => done()) });
  // One stray line would end the client's session.
  reserveStdout();
  await (await import('../mcp/stdio.ts')).serveOnStdio(store, process.stdin, output);
  return 0;
}

async function call(given: string, request: string, cwd: string | undefined): Promise<number> {
  const names = Object.keys(operations) as OperationName[];
  const name = names.find((each) => each.toLowerCase() === given.replaceAll(/[ _-]/g, '').toLowerCase());
  if (!name)
    throw badUsage(`Cairn has no operation "${given}".`, `${didYouMean(given, names)}They are ${names.join(', ')}.`);
  const [{ readValue }, { respond }] = await Promise.all([import('./values.ts'), import('./respond.ts')]);
  const input = await readValue(request, '--request');
  if (isRecord(input)) return respond({ name, input, cwd, json: true, isData: true });
  throw badUsage(
    'The request is no JSON object, nor a file that holds one.',
    `It takes ${Object.keys(operations[name].fields).join(', ') || 'no fields'}.`,
  );
}
