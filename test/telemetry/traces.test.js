import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { agent, CairnError, exec, log, parallel, phase, step, workflow } from '../../src/index.ts';
import { createHarness, range } from '../support/harness.js';
import { createProject, until } from '../support/project.js';
import { sendAll, startCollector } from './support.js';

const HELLO = 'name: hello\nsteps:\n  - id: greet\n    run: echo hello\n';
const names = (collector) => collector.spans().map(({ name }) => name);

async function traced(options) {
  const collector = await startCollector();
  const h = await createHarness({ git: false, ...options });
  await h.sdk.telemetryOn({ traces: collector.url, header: ['X-Key=k'] });
  return { h, collector };
}

test('a collector gets a trace for each pass, with a span for each attempt', async () => {
  const { h, collector } = await traced({
    answer({ prompt }, { report }) {
      report({ type: 'usage', usage: { inputTokens: 70, outputTokens: 7, costUsd: prompt === 'plan' ? 2 : null } });
      if (h.turns.length === 2) throw new CairnError('AGENT_REFUSED', 'No.');
      return 'done';
    },
  });
  const flow = async () => [await agent('plan', { model: 'large' }), await step('sum', () => 1), await agent('do')];
  await h.run(flow);
  await sendAll(h);
  await h.run(flow);
  await sendAll(h);

  const [plan, sum, refused, first, retried, second, ...others] = collector.spans();
  expect(others).toEqual([]);
  expect(collector.requests.at(-1)).toMatchObject({ path: '/v1/traces', headers: { 'x-key': 'k' } });
  expect(first).toMatchObject({
    name: 'invoke_workflow test',
    traceId: expect.stringMatching(/^[\da-f]{32}$/),
    spanId: expect.stringMatching(/^[\da-f]{16}$/),
    status: { code: 2 },
    attributes: { 'gen_ai.operation.name': 'invoke_workflow', 'gen_ai.workflow.name': 'test', 'cairn.run.id': 'r' },
  });
  for (const span of [plan, sum, refused]) {
    expect(span).toMatchObject({ traceId: first.traceId, parentSpanId: first.spanId });
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(first.endTimeUnixNano));
  }
  expect(plan.name).toBe('invoke_agent scripted');
  expect(plan.attributes).toMatchObject({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'scripted',
    'gen_ai.request.model': 'large',
    'gen_ai.usage.input_tokens': 70,
    'gen_ai.usage.output_tokens': 7,
    'cairn.usage.cost_usd': 2,
  });
  expect(refused.attributes['error.type']).toBe('AGENT_REFUSED');
  expect(retried.attributes).not.toHaveProperty(['cairn.usage.cost_usd']);
  expect(second).toMatchObject({
    traceId: retried.traceId,
    links: [{ traceId: first.traceId, spanId: first.spanId }],
    attributes: { 'cairn.run.status': 'succeeded', 'cairn.steps.reused': 2 },
  });
  expect(second.status).toBeUndefined();
});

test('nothing is sent by default, nor because of a file of the project or a variable for other programs', async () => {
  const collector = await startCollector();
  const { url } = collector;
  const settings = { traces: { url, headers: [] }, team: { url, token: 't' } };
  const project = createProject(
    {
      'hello.yaml': HELLO,
      '.env': `CAIRN_TRACES_URL=${url}\n`,
      '.cairn/telemetry.json': settings,
      'on.mjs': `import { workflow } from 'cairnflow';
        process.loadEnvFile('.env');
        export default workflow({ name: 'on' }, async () => 1);`,
    },
    { env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url, CAIRN_TEAM_TOKEN: 't' } },
  );
  for (const file of ['hello.yaml', 'on.mjs']) expect((await project.cairn('run', file)).exitCode).toBe(0);
  expect((await project.cairn('telemetry', 'send')).stdout).toBe('Telemetry is off. Nothing is sent.\n');
  const fromStep = await project.cairn('telemetry', 'on', '--traces', url, '--json', { env: { CAIRN_STEP: 'x' } });
  expect(fromStep.stdout).toContain('NOT_ALLOWED');
  project.write('cairn.config.json', { telemetry: settings });
  expect((await project.cairn('run', 'hello.yaml')).exitCode).toBe(2);
  expect(collector.requests).toEqual([]);
});

test('a run that has no telemetry makes no request', async () => {
  const requests = vi.spyOn(globalThis, 'fetch');
  const h = await createHarness({ git: false });
  await h.run(() => agent('Hello'));
  await sendAll(h);
  expect(requests).not.toHaveBeenCalled();
});

test('it covers the runs of one project from `on` to `off`, and its file is for its owner alone', async () => {
  const collector = await startCollector();
  const h = await createHarness({ git: false });
  const run = async (id) => [await h.run(() => step('one', () => 1), { id }), await sendAll(h)];
  await run('before');
  await h.sdk.telemetryOn({ traces: `${collector.url}/v1/traces/` });
  await run('during');
  const other = createProject({ 'hello.yaml': HELLO }, { git: false, env: { HOME: h.home } });
  await other.cairn('run', 'hello.yaml');
  const folder = join(h.home, '.config/cairn/telemetry');
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);
  expect(await h.sdk.telemetryOff()).toEqual([]);
  await run('after');
  expect(collector.spans().map(({ attributes }) => attributes['cairn.run.id'])).toEqual(['during', 'during']);
  expect(collector.requests.at(-1).path).toBe('/v1/traces');
});

test('no prompt, result, command, path or secret leaves, in a trace or a summary', async () => {
  const collector = await startCollector();
  const secret = 'sk-PRIVATE-0123456789';
  const env = {
    API_KEY: secret,
    CAIRN_TRACES_URL: collector.url,
    CAIRN_TEAM_URL: collector.url,
    CAIRN_TEAM_TOKEN: 't',
  };
  const h = await createHarness({ env, answer: () => 'PRIVATE answer' });
  const flow = workflow({ name: `leaky ${secret}`, version: secret }, async () => {
    phase('PRIVATE phase');
    log('PRIVATE log');
    await agent('PRIVATE prompt', { label: 'PRIVATE label', system: 'PRIVATE system', model: secret });
    await agent('PRIVATE prompt', { using: 'command:echo PRIVATE' });
    await exec`echo PRIVATE`;
    await step('PRIVATE name', () => {
      throw Object.assign(new Error('PRIVATE message'), { code: 'PRIVATE code' });
    });
  });
  expect(await h.sdk.run(flow, { input: { note: 'PRIVATE input' } })).toMatchObject({ counts: { ran: 3, failed: 1 } });
  await sendAll(h);

  const sent = collector.requests.filter(({ text }) => text.includes('leaky'));
  expect(new Set(sent.map(({ path }) => path))).toEqual(new Set(['/operations/telemetryReceive', '/v1/traces']));
  expect(names(collector)).toContain('invoke_agent command');
  for (const { text } of collector.requests)
    for (const word of ['PRIVATE', h.dir, 'tester']) expect(text).not.toContain(word);
});

test('a collector that is silent or failing costs the run nothing, and gets the spans later', async () => {
  const collector = await startCollector();
  const project = createProject({ 'hello.yaml': HELLO }, { git: false, env: { CAIRN_TRACES_URL: collector.url } });
  const { answer } = collector;

  collector.answer = () => {};
  const unanswered = await project.cairn('run', 'hello.yaml');
  expect(unanswered).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('did not answer in time') });
  collector.answer = (response) => response.writeHead(307, { location: '/elsewhere' }).end();
  expect((await project.cairn('run', 'hello.yaml')).exitCode).toBe(0);
  expect(await project.cairn('telemetry', 'send')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('It answered 307. Left to send: 2 runs.'),
  });

  collector.answer = answer;
  await project.cairn('run', 'hello.yaml');
  expect(await project.json('telemetry', 'send')).toMatchObject([{ unsent: 0 }]);
  expect(names(collector).filter((name) => name === 'invoke_workflow hello')).toHaveLength(3);
  expect(collector.requests.map(({ path }) => path)).not.toContain('/elsewhere');
});

test('a killed run is sent whole once it is resumed', async () => {
  const collector = await startCollector();
  const slow = `${HELLO}  - id: slow\n    run: test -e begun || { touch begun; sleep 60; }\n`;
  const project = createProject({ 'slow.yaml': slow }, { git: false, env: { CAIRN_TRACES_URL: collector.url } });
  const child = project.start('run', 'slow.yaml', '--id', 'r');
  await until(() => project.exists('begun'));
  child.kill('SIGKILL');
  await child.done;
  await project.cairn('resume', 'r');
  await project.cairn('telemetry', 'send');
  expect(collector.spans().map(({ name, attributes }) => [name, attributes['error.type']])).toEqual([
    ['exec', undefined],
    ['exec', 'CUT_OFF'],
    ['invoke_workflow hello', 'INTERRUPTED'],
    ['exec', undefined],
    ['invoke_workflow hello', undefined],
  ]);
});

test('spans go out while the run goes on, in batches, and none twice', async () => {
  const { h, collector } = await traced({ answer: () => until(() => collector.spans().length === 2500).then(String) });
  await h.run(async () => {
    await parallel(range(2500).map((index) => () => step('one', () => index, { deps: [index] })));
    await agent('Wait for the collector');
  });
  await sendAll(h);
  expect(collector.spans()).toHaveLength(2502);
  expect(collector.everySpan().filter(({ name }) => !name.startsWith('invoke_'))).toHaveLength(2500);
  expect(collector.requests.length).toBeGreaterThan(4);
});

test('a bad setting is refused without being repeated, and fails no run', async () => {
  const h = await createHarness({ git: false, files: { 'hello.yaml': HELLO } });
  const url = 'http://127.0.0.1:1';
  for (const input of [
    {},
    { traces: 'localhost:4318' },
    { traces: 'http://me:PRIVATE@127.0.0.1:1' },
    { traces: url, header: ['PRIVATE'] },
    { traces: url, token: 'PRIVATE' },
    { team: url },
  ]) {
    const error = await h.sdk.telemetryOn(input).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'BAD_USAGE', message: expect.not.stringContaining('PRIVATE') });
  }
  expect(await h.sdk.telemetryStatus()).toEqual([]);
  expect(await h.cairn('run', 'hello.yaml', { env: { CAIRN_TEAM_URL: url } })).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining("Telemetry is not sent: A team's server needs a token"),
  });
});
