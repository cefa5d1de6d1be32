import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, until } from '../support/project.js';
import { addressOf, eventsIn, GATED } from './support.js';

const waiting = (api, label) => until(async () => (await api('/runs/r')).json.waitingForApproval?.label === label);

test("an attached run stays while it waits, and takes wfm's commands", async () => {
  const gate = (key, mode) => ({ key, kind: 'approval', approvalSpec: { validation: { mode, required: true } } });
  const steps = [gate('review', 'human'), { ...gate('deploy', 'external'), dependsOn: ['review'] }];
  const project = createProject({ 'wfm.json': { key: 'release', title: 'Release', steps } });
  const file = project.outside('session.json');
  const child = project.start('run', 'wfm.json', '--id', 'r', '--port', '0', '--session-file', file);
  const { api, url, token } = await addressOf(child);
  expect(child.output.stderr).toMatch(/^Attach API: http:\/\/127\.0\.0\.1:\d+ \(token [\da-f-]{36}\)$/m);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const stream = api('/runs/r/events');
  await waiting(api, 'review');
  expect((await api('/session')).json).toMatchObject({
    pid: child.pid,
    baseUrl: url,
    run: { runId: 'r', status: 'running' },
  });
  expect((await api('/runs/other')).status).toBe(404);
  expect((await api('/operations/run', { workflow: 'wfm.json' })).status).toBe(403);

  const connection = ['--url', url, '--token', token];
  const [wrongVerb, listed] = await Promise.all([
    project.cairn('resume', ...connection),
    project.cairn('events', '--since', '1', { env: { WFM_RUNNER_URL: url, WFM_RUNNER_TOKEN: token } }),
  ]);
  expect(wrongVerb).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('waits for a person') });
  expect(listed.json.items[0].sequence).toBe(2);
  const approved = await project.cairn('approve', ...connection, '--step', 'review', '--actor', 'lead');
  expect(approved).toMatchObject({ exitCode: 0, stdout: 'approved review\n' });
  await waiting(api, 'deploy');
  expect((await project.cairn('resume', '--session-file', file)).stdout).toBe('approved deploy\n');

  expect((await child.done).exitCode).toBe(0);
  const events = eventsIn((await stream).text);
  expect(events.find(({ type }) => type === 'wait.settled').data.decision.actor).toBe('lead');
  expect(events.at(-1).data.status).toBe('succeeded');
  expect(JSON.parse(project.read(file))).toMatchObject({
    baseUrl: url,
    attachToken: token,
    runId: 'r',
    status: 'succeeded',
  });
});

test('an attached run is cancelled through its API, and a port in use starts nothing', async () => {
  const project = createProject({ 'gated.yaml': GATED });
  const child = project.start('run', 'gated.yaml', '--id', 'r', '--port', '0');
  const { api, url } = await addressOf(child);
  const second = await project.json('run', 'gated.yaml', '--port', new URL(url).port);
  expect(second.error.code).toBe('CANNOT_LISTEN');
  await waiting(api, 'review');
  expect((await api('/runs/r/cancel', '')).json.decision).toBe('cancelled');
  expect((await child.done).exitCode).toBe(130);
  expect(await project.json('status')).toMatchObject([{ status: 'cancelled' }]);
});
