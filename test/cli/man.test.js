import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import which from 'which';
import { commands } from '../../src/cli/commands.ts';
import { manualRoff, manualText } from '../../src/cli/manual.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { operations } from '../../src/operations/index.ts';
import { createProject } from '../support/project.js';

const AWKWARD = `.so other\n'br \\fB "quoted" --flag`;
const plain = (_style, text) => text;
const squeeze = (text) => text.replace(/\s+/g, ' ');

function withNewCommand() {
  const program = buildProgram(() => {});
  program.command('polish <stone>').description(AWKWARD).option('--grit <n>', 'How fine.');
  return program;
}

test('the manual has every operation, with its fields and examples', () => {
  const manual = squeeze(manualText(withNewCommand(), [], plain));
  for (const [name, { summary, fields }] of Object.entries(operations)) {
    const { words = name, examples } = commands[name];
    const described = Object.entries(fields).filter(([field]) => field !== 'continue');
    const parts = [`cairn ${words} `, summary, ...described.map(([, { description }]) => description), ...examples];
    expect(parts.filter((part) => !manual.includes(squeeze(part)))).toEqual([]);
  }
  expect(manual).toMatch(/cairn polish \[options\] <stone> .* --grit <n> How fine\./);
});

test('roff keeps text as text', () => {
  expect(manualRoff(withNewCommand(), ['polish'])).toContain('\\&.so other\n\\(aqbr \\efB \\(dqquoted\\(dq \\-\\-flag');
});

test.runIf(which.sync('groff', { nothrow: true }))('groff sets the page with no warning', () => {
  const input = manualRoff(withNewCommand(), []);
  const { stdout, stderr } = spawnSync('groff', ['-man', '-ww', '-k', '-Tutf8', '-P-cbu'], { input, encoding: 'utf8' });
  expect(stderr).toBe('');
  expect(squeeze(stdout)).toContain(squeeze(AWKWARD));
  expect(stdout).toContain("cairn resume nightly --redo 'verify*' --agent claude");
});

test('`cairn man` prints all, one family or roff, and refuses an unknown command', async () => {
  const { cairn } = createProject({}, { git: false });
  const [all, family, roff, unknown] = await Promise.all(
    [[], ['skill'], ['scaffold', '--roff', '--json'], ['skill', 'instal']].map((words) => cairn('man', ...words)),
  );
  expect(all.stdout).toMatch(/^NAME\n.*\nEXIT STATUS\n.*\/docs\n/s);
  expect(family.stdout.match(/^ {2}cairn \w+ \w+/gm)).toEqual(
    expect.arrayContaining(['  cairn skill list', '  cairn skill install']),
  );
  expect(family.stdout).not.toContain('cairn run');
  expect(family.stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  expect(roff.json.text).toMatch(/^\.TH CAIRN 1 .*\.SS "cairn init/s);
  expect(unknown).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/Did you mean .?install/) });
});
