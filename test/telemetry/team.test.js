import { expect, test } from 'vitest';
import { agent, approve } from '../../src/index.ts';
import { GATED, served } from '../server/support.js';
import { createHarness } from '../support/harness.js';
import { sendAll, startCollector } from './support.js';

async function team() {
  const server = await served({ 'gated.yaml': GATED });
  const { token: reporter } = await server.cairn.tokenCreate('laptop', { can: ['report'] });
  return { ...server, reporter, stats: (query) => server.cairn.stats(undefined, query) };
}

function answer(_turn, { report }) {
  report({ type: 'usage', usage: { inputTokens: 10, outputTokens: 1, costUsd: 2 } });
  return 'done';
}

test("a team's server counts each run once, as it last stood, and two runs of one id as two", async () => {
  const { url, reporter, stats, cairn } = await team();
  const [one, two] = await Promise.all([createHarness({ git: false, answer }), createHarness({ git: false, answer })]);
  for (const h of [one, two]) {
    expect(await h.sdk.telemetryOn({ team: url, token: reporter })).toMatchObject([{ problem: undefined }]);
    await h.run(async () => [await agent('Plan'), await approve('Go?')]);
    await sendAll(h);
  }
  expect((await stats()).total).toMatchObject({ runs: 2, succeeded: 0 });

  await one.sdk.approve('r', { continue: false });
  await one.run(async () => [await agent('Plan'), await approve('Go?')]);
  await sendAll(one);
  await cairn.run('gated.yaml');
  expect(await stats({ by: 'reporter' })).toMatchObject({
    reported: 2,
    groups: [
      { reporter: 'laptop', runs: 2, succeeded: 1, usage: { costUsd: 4 } },
      { reporter: null, runs: 1 },
    ],
  });
  expect((await stats({ source: 'team' })).total.runs).toBe(2);
  expect(await cairn.telemetryForget('laptop')).toEqual({ removed: 2 });
  expect((await stats()).total.runs).toBe(1);
});

test('a summary that comes again, late or malformed changes nothing', async () => {
  const { api, reporter, stats } = await team();
  const collector = await startCollector();
  const h = await createHarness({ git: false, answer, env: { CAIRN_TEAM_URL: collector.url, CAIRN_TEAM_TOKEN: 't' } });
  await h.run(() => agent('Plan'));
  await sendAll(h);
  const summary = collector.requests.map(({ text }) => JSON.parse(text).summary).find(Boolean);
  const send = async (changes) =>
    (await api('/operations/telemetryReceive', { summary: { ...summary, ...changes } }, { token: reporter })).status;

  for (const changes of [{ startedAt: 9e14 }, { reporter: 'other' }, { revision: 1, status: 'failed' }])
    expect(await send(changes)).toBe(200);
  for (const changes of [{ elapsedMs: -1 }, { workflow: 'x'.repeat(201) }, { agents: [{}] }, { status: 'constructor' }])
    expect(await send(changes)).toBe(400);
  expect(await stats({ by: 'reporter' })).toMatchObject({ groups: [{ reporter: 'laptop', runs: 1, successRate: 1 }] });
});

test('a token that reports can do nothing else, and no other may report', async () => {
  const { api, cairn, reporter, url } = await team();
  await cairn.run('gated.yaml', { id: 'r' });
  const asReporter = async (path, body) => (await api(path, body, { token: reporter })).status;
  for (const path of ['/session', '/runs', '/runs/r', '/runs/r/events', '/runs/r/logs', '/openapi.json'])
    expect(await asReporter(path), path).toBe(403);
  for (const path of ['/operations/stats', '/operations/status', '/operations/tokenList', '/runs/r/approve'])
    expect(await asReporter(path, {}), path).toBe(403);
  for (const name of ['telemetryStatus', 'telemetryOn', 'telemetryOff', 'telemetrySend'])
    expect((await api(`/operations/${name}`, {})).status, name).toBe(403);

  const { token } = await cairn.tokenCreate('ci', { can: ['run,approve'] });
  const h = await createHarness({ git: false });
  expect(await h.sdk.telemetryOn({ team: url, token })).toMatchObject([{ problem: 'refused the token with 403' }]);
});

test('a saved token does not go to an address that a variable names', async () => {
  const [saved, other] = [await startCollector(), await startCollector()];
  const h = await createHarness({ git: false });
  await h.sdk.telemetryOn({ team: saved.url, token: 'saved' });
  expect((await h.cairn('telemetry', 'send', { env: { CAIRN_TEAM_URL: other.url } })).exitCode).toBe(2);
  expect(other.requests).toEqual([]);
});
