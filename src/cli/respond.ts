import { resolve } from 'node:path';
import { type Caller, type Context, Store } from '../operations/context.ts';
import { operations } from '../operations/index.ts';
import type { LogEntry } from '../operations/logs.ts';
import { execute, type Operation } from '../operations/operation.ts';
import { isFile } from '../workspace/text-file.ts';
import { type Command, commands } from './commands.ts';
import { dedicate } from './dedicate.ts';
import type { Request } from './program.ts';
import { openProgress } from './progress.ts';
import { forStdout, jsonLine, painter, printable, reserveStdout, writeErr, writeOut, writeWhole } from './terminal.ts';

/** Carries out a request and prints its result. Gives the exit code. */
export async function respond(request: Request): Promise<number> {
  const { name, json, cwd, verbose } = request;
  const command: Command = commands[name];
  const store = new Store({ cwd });
  const progress = command.drives
    ? await openProgress(store, { verbose, plain: command.drives === 'many' })
    : undefined;
  // Whatever a workflow prints, stdout stays one JSON value.
  if (json) reserveStdout();

  const present = (result: unknown, as: Command = command) => {
    progress?.stop();
    return print(as, result as never, json);
  };
  const caller: Caller = {
    dedicated: true,
    observer: progress,
    onEntry: json && !request.input.follow ? undefined : (entry) => printEntry(entry as LogEntry, json),
    onDrive(drive, workflow) {
      progress?.start(drive, workflow);
      dedicate(drive, (summary) => (process.exitCode = present(summary, commands.run)));
    },
  };
  const carryOut = async (typed: Request['input'], context: Context) => {
    const given = request.isData ? typed : await readInput({ name, input: typed });
    const input = json ? given : (command.forPeople?.(given) ?? given);
    const result = await execute(name, operations[name], input, context);
    return typed.follow ? 0 : present(result);
  };
  try {
    const context = { ...caller, store };
    const detour = await command.through?.(request.input);
    return await (detour ? detour(request, context, carryOut) : carryOut(request.input, context));
  } finally {
    progress?.stop();
    await store.close();
  }
}

function print(command: Command, result: never, json = false): number {
  const remark = command.remark?.(result, painter(process.stderr));
  const text = json ? jsonLine(result) : command.render(result, painter(process.stdout));
  if (text !== undefined) writeOut(text.endsWith('\n') ? text : `${text}\n`);
  if (remark !== undefined) writeErr(`${remark}\n`);
  return command.exitCode?.(result) ?? 0;
}

async function readInput({ name, input }: Request): Promise<Record<string, unknown>> {
  const { fields }: Operation = operations[name];
  const read = { ...input };
  for (const [field, value] of Object.entries(input)) {
    if (typeof value !== 'string') continue;
    if (fields[field] && !fields[field].type)
      read[field] = await (await import('./values.ts')).readValue(value, `--${field}`);
    // A path that the shell completed is relative to the shell, whatever --cwd says.
    if (field === 'workflow' && isFile(value)) read[field] = resolve(value);
  }
  return read;
}

async function printEntry(entry: LogEntry, json: boolean | undefined): Promise<void> {
  if (!process.stdout.writable) process.exit();
  if (json) return writeWhole(jsonLine(entry));
  if (entry.type === 'output') return writeWhole(forStdout(entry.text));
  if (entry.line !== undefined)
    return writeWhole(`${new Date(entry.at).toTimeString().slice(0, 8)} ${printable(entry.line)}\n`);
}
