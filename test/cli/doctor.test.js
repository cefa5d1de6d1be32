import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';
import { flow, projectWithAgent } from './fixtures.js';

async function doctor(project, ...words) {
  const { exitCode, json, stdout } = await project.cairn('doctor', '--json', ...words);
  return { exitCode, stdout, ...Object.fromEntries(json.checks.map((check) => [check.name, check])) };
}

test('with no agent it exits 1 and names the fixes', async () => {
  const { exitCode, stdout } = await createProject({}, { git: false }).cairn('doctor');
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/^absent +codex .*npm install -g @openai\/codex$/m);
  expect(stdout).toMatch(/^failed +default agent +No agent CLI/m);
  expect(stdout).toContain('git init');
});

test('it gives the version and the key that will be billed, but never its value', async () => {
  const project = createProject({}, { env: { ANTHROPIC_API_KEY: 'made-up-key-12345' } });
  project.write(`${project.bin}/claude`, '#!/bin/sh\necho "$@" >> "$HOME/calls"; echo 9.9.9', { mode: 0o755 });
  const report = await doctor(project);
  expect(report).toMatchObject({
    exitCode: 0,
    claude: { status: 'warning', detail: '9.9.9', fix: expect.stringContaining('ANTHROPIC_API_KEY') },
    'default agent': { detail: 'claude, the first found' },
  });
  expect(report.stdout).not.toContain('made-up-key');
  expect(project.lines(`${project.home}/calls`)).toEqual(['--version']);
});

test('it finds what would stop one workflow, and then makes no live call', async () => {
  const project = projectWithAgent({
    'flow.ts': flow(`return agent('one', { using: 'codex' });`),
    'cairn.config.json': { agent: 'command:sh agent.sh', requiredEnv: ['DEPLOY_URL'] },
    file: '',
  });
  expect(await doctor(project, 'flow.ts', '--live', { env: { CAIRN_DIR: project.path('file/state') } })).toMatchObject({
    exitCode: 1,
    workflow: { status: 'failed', detail: expect.stringContaining('flow.ts:4:8') },
    variables: { status: 'failed', fix: expect.stringContaining('DEPLOY_URL') },
    store: { status: 'failed' },
  });
  expect(project.calls()).toEqual([]);
});

test('--live makes one call and stores nothing', async () => {
  const project = projectWithAgent();
  expect(await doctor(project, '--live')).toMatchObject({ exitCode: 0, 'live call': { status: 'ok' } });
  expect([project.calls().length, project.exists('.cairn')]).toEqual([1, false]);
  expect(await doctor(project, '--live', '--agent', 'command:false')).toMatchObject({
    exitCode: 1,
    'live call': { status: 'failed' },
  });
});
