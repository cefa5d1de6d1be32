import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { OWN_SKILL } from '../../src/agents/settings.ts';
import { flatten, outlineOf } from '../../src/cli/outline.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { tokensOf } from '../docs/pages.js';
import { createProject, REPOSITORY } from '../support/project.js';

const PAGE = `skills/${OWN_SKILL}/SKILL.md`;
const read = (name) => readFileSync(join(REPOSITORY, name), 'utf8');
const blocks = tokensOf(PAGE, 'code');
const spans = tokensOf(PAGE, 'codespan').map(({ text }) => text);
const shellLines = blocks.filter(({ lang }) => lang === 'sh').flatMap(({ text }) => text.split('\n'));
const examples = Object.fromEntries(
  blocks.filter(({ lang }) => lang.includes('title=')).map(({ lang, text }) => [/title="(.+?)"/.exec(lang)[1], text]),
);

function exampleProject() {
  const project = createProject({ ...examples, 'src/parse.ts': '' });
  project.write(join(project.bin, 'npm'), '#!/bin/sh\n', { mode: 0o755 });
  return project;
}

test('it has the name that steps are kept from, and what agents and TanStack Intent ask of a skill', () => {
  const { name, description } = load(read(PAGE).split(/^---$/m)[1]);
  expect(name).toBe(OWN_SKILL);
  expect(description.length).toBeLessThanOrEqual(1024);
  expect(read(PAGE).split('\n').length).toBeLessThanOrEqual(500);
  expect(JSON.parse(read('package.json'))).toMatchObject({
    files: expect.arrayContaining(['skills']),
    keywords: expect.arrayContaining(['tanstack-intent']),
    intent: { version: 1, repo: expect.any(String), docs: expect.any(String) },
  });
});

test('its commands parse, and the flags and pages that it names exist', () => {
  const commands = flatten(outlineOf(buildProgram(() => {})));
  const names = commands.map(({ words }) => words.join(' '));
  const lines = [...shellLines, ...spans].filter((line) => line.startsWith('cairn ') && !names.includes(line));
  expect(lines.length).toBeGreaterThan(10);
  for (const line of lines)
    expect(() => buildProgram(() => {}).parse(split(line).slice(1), { from: 'user' }), line).not.toThrow();

  const flags = commands.flatMap(({ options }) => options.map(({ long }) => long));
  expect(flags).toEqual(expect.arrayContaining(spans.flatMap((span) => span.match(/^--\S+/) ?? [])));
  expect(spans.filter((span) => span.endsWith('.md') && !existsSync(join(REPOSITORY, 'docs', span)))).toEqual([]);
});

test.each([
  ['audit --dir src', 'waiting'],
  ['add-types', 'succeeded'],
  ["fix --issue 'The parser drops comments'", 'waiting'],
])('its example %s runs to the end', async (line, status) => {
  const project = exampleProject();
  const first = await project.json('run', ...split(line), '--mock');
  expect(first).toMatchObject({ status, simulated: true });
  if (status === 'waiting') expect((await project.json('approve', 'last', '--wait')).status).toBe('succeeded');
});

test('a host that follows it does the steps, and comes to the gate', async () => {
  const project = exampleProject();
  const follow = (command, task = {}) => {
    const line = shellLines.find((each) => each.startsWith(`cairn ${command} `));
    return project.cairn(...split(line.replace('STEP_KEY', task.stepKey).replace('TOKEN', task.token)).slice(1));
  };
  const planned = await follow('plan');
  expect([planned.exitCode, planned.json.waits]).toMatchObject([4, [{ kind: 'host' }]]);

  const [task] = (await follow('dispatch')).json;
  expect(task).toMatchObject({ cwd: project.dir, sandbox: { name: 'readonly' }, schema: { required: ['bugs'] } });
  expect(Object.keys(task)).toEqual(expect.arrayContaining(['prompt', 'earlier', 'leaseUntil']));
  project.write(task.resultPath, { bugs: 'Not a list' });
  expect((await follow('result', task)).json.error.message).toContain('bugs');
  project.write(task.resultPath, { bugs: ['It drops comments'] });
  expect((await follow('result', task)).json.verdict).toBe('accepted');

  expect((await follow('dispatch')).json).toEqual([]);
  expect((await project.json('status', 'last')).waits).toMatchObject([{ kind: 'gate', label: 'Fix these bugs' }]);
});
