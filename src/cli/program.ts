import { Command as Parser, InvalidArgumentError, Option } from 'commander';
import { type OperationName, operations } from '../operations/index.ts';
import type { Field, Operation } from '../operations/operation.ts';
import { toKebabCase } from '../operations/running.ts';
import { ownVersion } from '../workspace/shipped.ts';
import { addCallers } from './callers.ts';
import { commands } from './commands.ts';
import { overview, termOf } from './overview.ts';
import { addOwnCommands, type OwnTask } from './self.ts';
import { writeOut } from './terminal.ts';

export interface Request {
  name: OperationName;
  input: Record<string, unknown>;
  /** The input came as JSON, so a text in it stands for no file. */
  isData?: boolean;
  json?: boolean;
  cwd?: string;
  verbose?: boolean;
}

/** What a word that only groups other commands is for. */
const FAMILIES: Record<string, string> = {
  auth: 'Log in to a registry of workflow packages.',
  board: 'Read and write the entries that steps, runs and people share.',
  eval: 'Test a workflow against recorded answers, or compare agents on it.',
  sandbox: 'See the profiles that limit a step, and what enforces them here.',
  skill: 'Teach your agent to write and run workflows.',
  schedule: 'Start runs at set times.',
  routine: 'Start runs on events from GitHub or an API.',
  state: 'Check the journal.',
  telemetry: 'Send traces, or summaries of runs to your team. It is off by default.',
  token: 'Make and revoke tokens for the HTTP API.',
  topology: 'Run a team of agents on a task, with no file.',
  candidate: 'Judge the candidates of a run yourself.',
};

/** The switches that are on by default, and what their `--no-` form does. */
const TURNED_OFF: Record<string, string> = {
  continue: 'Only record it, and leave the run as it is.',
  open: 'Only print the address.',
};

const VALUE_NAMES = { string: 'text', integer: 'n', number: 'number', array: 'text', boolean: '' };

/** The command line, made from the table of operations. If `firstWord` is known to be one's, the others are left out. */
export function buildProgram(onRequest: (request: Request | OwnTask) => void, firstWord?: string): Parser {
  const program = new Parser('cairn')
    .description('Runs long jobs across AI coding agents, and survives crashes.')
    .version(ownVersion())
    // A workflow may have an input that is named `version`.
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: termOf })
    .configureOutput({ writeOut, outputError: () => {} })
    .addHelpText('after', examples(['init', 'run review --mock', 'resume last']));

  const all = Object.keys(operations) as OperationName[];
  const meant = all.filter((name) => (commands[name].words ?? name).split(' ')[0] === firstWord);
  for (const name of meant.length > 0 ? meant : all) addCommand(program, name, onRequest);
  addCallers(program, onRequest, examples);
  addOwnCommands(program, onRequest, examples);
  // Last, since a command takes over the settings that its parent has when it is added.
  return program.configureHelp({ formatHelp: overview });
}

function addCommand(program: Parser, name: OperationName, onRequest: (request: Request) => void): void {
  const { summary, fields, positional, required }: Operation = operations[name];
  const { words = name, aliases = [], drives, flags = {}, examples: lines } = commands[name];
  const findOrAdd = (parent: Parser, word: string) =>
    parent.commands.find((each) => each.name() === word) ?? parent.command(word).description(FAMILIES[word] ?? summary);
  const command = words.split(' ').reduce(findOrAdd, program).aliases(aliases).addHelpText('after', examples(lines));

  const named = positional as string[];
  for (const field of named) {
    const { type, description } = fields[field]!;
    const word = type === 'array' ? `${field}...` : field;
    command.argument(required.includes(field) ? `<${word}>` : `[${word}]`, description);
    // They are the workflow's, and are checked against it.
    if (type === 'array') command.allowUnknownOption();
  }
  // A server that is attached to a run knows which is meant, so the usage asks for it but the parser does not.
  if (flags.url) command.usage(command.usage()).registeredArguments[0]?.argOptional();
  for (const [field, spec] of Object.entries({ ...fields, ...flags })) {
    if (!named.includes(field) || field === 'step')
      for (const option of toOptions(field, spec)) command.addOption(option);
  }
  command
    .option('--json', 'Print the result as JSON.')
    .option('--cwd <dir>', 'Work in this folder, and in its project.');
  if (drives) command.option('--verbose', 'Print every step and all that its agent does.');

  command.action(() => {
    const { json, cwd, verbose, ...input } = command.opts();
    for (const [index, field] of named.entries()) input[field] ??= command.processedArgs[index];
    onRequest({ name, input, json, cwd, verbose });
  });
}

function toOptions(name: string, { type, description, enum: choices }: Field): Option[] {
  const flag = toKebabCase(name);
  if (type === 'boolean') {
    const isOnByDefault = Object.hasOwn(TURNED_OFF, name);
    return [
      new Option(`--${flag}`, description).hideHelp(isOnByDefault),
      new Option(`--no-${flag}`, TURNED_OFF[name]).hideHelp(!isOnByDefault),
    ];
  }
  const option = new Option(`--${flag} <${type ? VALUE_NAMES[type] : 'json|file'}>`, description);
  if (choices) option.choices(choices);
  if (type === 'array') option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  if (type === 'integer' || type === 'number') option.argParser(toNumber);
  return [option];
}

function toNumber(text: string): number {
  if (text.trim() === '' || Number.isNaN(Number(text))) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
}

function examples(lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  cairn ${line}`).join('\n')}`;
}
