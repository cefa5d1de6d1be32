import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { commands } from '../../src/cli/commands.ts';
import { GROUPS } from '../../src/cli/overview.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { createProject, REPOSITORY } from '../support/project.js';

function problemWith(line) {
  const words = split(line);
  const program = buildProgram(() => {});
  const silence = (command) => command.configureOutput({ writeOut() {}, writeErr() {} }).commands.forEach(silence);
  silence(program);
  try {
    program.parse(words, { from: 'user' });
  } catch ({ exitCode, message }) {
    const onlyNamesTheCommand = Object.entries(commands).some(([name, { words = name }]) =>
      `${words} `.startsWith(`${line} `),
    );
    if (exitCode !== 0 && !onlyNamesTheCommand) return `cairn ${line}: ${message}`;
  }
  return [];
}

test('every command that a message names parses', () => {
  const source = readdirSync(join(REPOSITORY, 'src'), { recursive: true })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => readFileSync(join(REPOSITORY, 'src', name), 'utf8'))
    .join('\n');
  const lines = [...source.matchAll(/`cairn ([a-z][^`\n]*?)\\?`/g)].map(([, line]) =>
    // The budget and status tests give the commands whose flags are made at run time.
    line.replace(/ \$\{(?:flags|filter)\}/, '').replace(/\$\{.*?\}|\bN\b/g, '1'),
  );
  expect(lines.length).toBeGreaterThan(20);
  expect(lines.flatMap(problemWith)).toEqual([]);
});

test('every command has examples, and they parse', () => {
  for (const { examples } of Object.values(commands)) {
    expect(examples.length).toBeGreaterThan(0);
    expect(examples.flatMap(problemWith)).toEqual([]);
  }
});

test('help and the version go to stdout', async () => {
  const project = createProject({}, { git: false });
  expect(await project.cairn()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('Examples:') });
  expect((await project.cairn('help', 'resume')).stdout).toContain('cairn resume last --dry-run');
  expect((await project.cairn('--version')).stdout).toMatch(/^\d+\.\d+\.\d+/);
});

const commandNames = () => buildProgram(() => {}).commands.map((command) => command.name());

test('every command is in one of the GROUPS of src/cli/overview.ts', () => {
  expect(Object.values(GROUPS).flat().toSorted()).toEqual(commandNames().toSorted());
});

test('the overview describes five commands, names the rest, and fits a screen', async () => {
  const { stdout } = await createProject({}, { git: false }).cairn('--help');
  const [, first] = stdout.split('\n\n');
  expect(first.match(/(?<=^ {2})\w+/gm)).toEqual(['init', 'run', 'status', 'resume', 'doctor']);
  expect(stdout.match(/\w+/g)).toEqual(expect.arrayContaining(commandNames()));
  const lines = stdout.trimEnd().split('\n');
  expect(lines.length).toBeLessThanOrEqual(30);
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
});

test('`cairn help` describes all commands or one of a family, and refuses an unknown one', async () => {
  const { cairn } = createProject({}, { git: false });
  const [all, nested, unknown] = await Promise.all(
    [['--all'], ['skill', 'install'], ['staus']].map((words) => cairn('help', ...words)),
  );
  expect(all.stdout.match(/(?<=^ {2})\w+/gm)).toEqual(expect.arrayContaining(commandNames()));
  expect(nested.stdout).toMatch(/^Usage: cairn skill install /);
  expect(unknown).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/Did you mean .?status/) });
});

test('docs/cli.md names every command', () => {
  const page = readFileSync(join(REPOSITORY, 'docs/cli.md'), 'utf8');
  expect(commandNames().filter((name) => !new RegExp(`\`(cairn )?${name}\\b`).test(page))).toEqual([]);
});
