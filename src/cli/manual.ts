import { Help, type Command as Parser } from 'commander';
import { shipped } from '../workspace/shipped.ts';
import { commandNamed, flatten, type Outline, outlineOf } from './outline.ts';
import type { Paint } from './terminal.ts';

type Term = [name: string, meaning: string];

interface Section {
  title: string;
  isCommand?: boolean;
  text?: string;
  terms?: Term[];
  examples?: string[];
}

const MAX_WIDTH = 100;
const SHARED_FLAGS = ['--json', '--cwd', '--help'];

const EXIT_CODES: Term[] = [
  ['0', 'The command, or the run, succeeded.'],
  ['1', 'The run failed, or a check did.'],
  ['2', 'Bad usage, file or input. Nothing ran.'],
  ['3', 'The run is partial: it returned, but some failures became null.'],
  ['4', 'The run waits for a person or an outside event.'],
  ['124', 'The run was still going when the time to wait for it ran out.'],
  ['130', 'The run was interrupted or cancelled.'],
];

const ENVIRONMENT: Term[] = [
  ['CAIRN_DIR', 'The state folder.'],
  ['CAIRN_AGENT', 'The agent for steps that name none.'],
  ['CI, TERM=dumb', 'Plain lines in place of the live display.'],
  ['NO_COLOR', 'No colours.'],
];

export function manualText(program: Parser, topic: string[], paint: Paint): string {
  const width = Math.min(process.stdout.columns || 80, MAX_WIDTH);
  const wrap = (text: string, margin: number) =>
    new Help().boxWrap(text, width - margin).replace(/^/gm, ' '.repeat(margin));
  const blocks = sectionsOf(program, topic).map(({ title, isCommand, text, terms = [], examples = [] }) => {
    const parts = [
      text && wrap(text, 4),
      terms.map(([name, meaning]) => `    ${paint('bold', name)}\n${wrap(meaning, 8)}`).join('\n'),
      examples.map((line) => `    $ ${line}`).join('\n'),
    ];
    return `${isCommand ? '  ' : ''}${paint('bold', title)}\n${parts.filter(Boolean).join('\n\n')}`.trimEnd();
  });
  return blocks.join('\n\n');
}

export function manualRoff(program: Parser, topic: string[]): string {
  const lines = sectionsOf(program, topic).flatMap(({ title, isCommand, text, terms = [], examples = [] }) => [
    `${isCommand ? '.SS' : '.SH'} "${escapeRoff(title)}"`,
    ...(text ? [escapeRoff(text)] : []),
    ...terms.flatMap(([name, meaning]) => ['.TP', `\\fB${escapeRoff(name)}\\fR`, escapeRoff(meaning)]),
    ...(examples.length > 0 ? ['.PP', '.nf', ...examples.map((line) => escapeRoff(`$ ${line}`)), '.fi'] : []),
  ]);
  return [`.TH CAIRN 1 "" "Cairn ${program.version()}" "Cairn Manual"`, '.nh', '.ad l', ...lines].join('\n');
}

function sectionsOf(program: Parser, topic: string[]): Section[] {
  const root = outlineOf(program);
  const commands = flatten(outlineOf(commandNamed(program, topic))).filter(({ children }) => children.length === 0);
  if (topic.length > 0) return commands.map((command) => commandSection(command, []));
  const options = [root, ...commands].flatMap((command) => command.options);
  const shared = ['--version', ...SHARED_FLAGS].map((flag) => options.find(({ long }) => long === flag)!);
  return [
    { title: 'NAME', text: `cairn - ${root.description}` },
    { title: 'SYNOPSIS', text: 'cairn <command> [options]' },
    {
      title: 'DESCRIPTION',
      text: 'A workflow is a script or a YAML file that hands work to agents. Every step of a run is journaled, so a resume runs only what is missing or changed. Name a run by its id, a unique prefix or "last". Progress goes to stderr and the result to stdout.',
      examples: root.examples,
    },
    { title: 'OPTIONS', terms: shared.map(({ flags, description }) => [flags, description]) },
    { title: 'COMMANDS' },
    ...commands.map((command) => commandSection(command, SHARED_FLAGS)),
    { title: 'EXIT STATUS', terms: EXIT_CODES },
    { title: 'ENVIRONMENT', terms: ENVIRONMENT },
    {
      title: 'FILES',
      terms: [
        ['cairn.config.json', "The project's agents and limits."],
        ['.cairn/', 'The journal, step logs and worktrees.'],
        [shipped('docs'), 'The docs: how to write workflows, and all that this page leaves out.'],
      ],
    },
  ];
}

function commandSection(command: Outline, omittedFlags: string[]): Section {
  const { usage, description, aliases, operands, options, examples } = command;
  const help = new Help();
  return {
    title: usage,
    isCommand: true,
    text: [description, ...aliases.map((alias) => `Also named ${alias}.`)].join(' '),
    terms: [
      ...operands.map((operand): Term => [operand.name(), help.argumentDescription(operand)]),
      ...options
        .filter(({ long }) => !omittedFlags.includes(long!))
        .map((option): Term => [option.flags, help.optionDescription(option)]),
    ].filter(([, meaning]) => meaning),
    examples,
  };
}

const ROFF_ESCAPES: Record<string, string> = { '\\': '\\e', '-': '\\-', '"': '\\(dq', "'": '\\(aq', '`': '\\(ga' };

/** Quotes and dashes stay as typed, so that an example can be pasted, and no line becomes a request. */
function escapeRoff(text: string): string {
  return text.replace(/[\\\-"'`]/g, (character) => ROFF_ESCAPES[character]!).replace(/^\./gm, '\\&.');
}
