import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { operations } from '../../src/operations/index.ts';
import { createProject, until } from '../support/project.js';
import { addressOf, eventsIn, GATED, served } from './support.js';

const flow = (body) =>
  `import * as cairn from 'cairnflow';\nexport default cairn.workflow({ name: 'flow' }, async () => { ${body} });`;

test("a run is started, watched and approved, and the token's name is the actor", async () => {
  const { cairn, api } = await served({ 'gated.yaml': GATED });
  const { token } = await cairn.tokenCreate('release', { can: ['run,approve'] });
  const started = await api('/operations/run', { workflow: 'gated.yaml', id: 'a/b' }, { token });
  expect(started.json).toMatchObject({ runId: 'a/b', status: 'waiting' });
  const run = '/runs/a%2Fb';
  const stream = api(`${run}/events`);

  const { json: view } = await api(run);
  expect(view).toMatchObject({ workflowKey: 'gated', endedAt: null, waitingForApproval: { validation: 'human' } });
  expect(view.steps.map(({ status }) => status)).toEqual(['succeeded', 'waiting']);
  expect((await api(`${run}/steps/hello`)).json.lastExecution.executionStatus).toBe('SUCCESS');
  const { json: first } = await api(`${run}/logs?limit=2`);
  const { json: second } = await api(`${run}/logs?cursor=${first.nextCursor}`);
  expect([first, second].map(({ items }) => items.map(({ text }) => text))).toEqual([['one\n', 'two\n'], ['three\n']]);
  expect(second.nextCursor).toBeNull();

  expect((await api(`${run}/approve`, { actor: 'someone else', note: 'Fine' }, { token })).json).toEqual({
    ok: true,
    decision: 'approved',
    stepKey: view.currentStepKey,
    label: 'review',
    actor: 'release',
    note: 'Fine',
    source: 'api',
  });
  const events = eventsIn((await stream).text);
  expect(events.find(({ type }) => type === 'wait.settled').data.decision.actor).toBe('release');
  expect(events.at(-1).data.status).toBe('succeeded');
  expect((await api(`${run}/approve`, '')).status).toBe(409);

  await api('/operations/run', { workflow: 'gated.yaml', id: 'waved', autoConfirmAll: true }, { token });
  expect((await cairn.show('waved', { step: 'review' })).result.actor).toBe('release');
  const { json: newest } = await api('/runs?limit=1');
  expect(newest.items).toMatchObject([{ runId: 'waved' }]);
  expect((await api(`/runs?cursor=${newest.nextCursor}`)).json).toMatchObject({
    items: [{ runId: 'a/b' }],
    nextCursor: null,
  });
});

test('a stream has no gap or duplicate, wherever it is taken up, and lists are paged', async () => {
  const many = 'await cairn.parallel(Array.from({ length: 1200 }, (_, n) => () => cairn.step(`s${n}`, () => n)));';
  const { api, url, token } = await served({ 'flow.mjs': flow(`cairn.log('two\\n\\nlines'); ${many}`) });
  await api('/operations/run', { workflow: 'flow.mjs', id: 'r', detach: true });
  const unread = await fetch(`${url}/runs/r/events`, { headers: { Authorization: `Bearer ${token}` } });
  const all = eventsIn((await api('/runs/r/events')).text);
  expect(all.length).toBeGreaterThan(1200);
  expect(all.map(({ sequence }) => sequence)).toEqual(all.map((_, index) => index + 1));
  expect(eventsIn(await unread.text())).toEqual(all);

  const after = (id) => api('/runs/r/events?sinceSequence=2', undefined, { headers: { 'Last-Event-ID': String(id) } });
  for (const id of [0, 1, 1000, all.length - 1]) expect(eventsIn((await after(id)).text)).toEqual(all.slice(id));
  expect((await after(all.length)).status).toBe(204);
  expect(eventsIn((await api('/runs/r/events?includeLogs=false')).text)).toHaveLength(all.length - 1);
  expect((await api('/runs/r/events/list?sinceSequence=1000')).json).toEqual({
    items: all.slice(1000),
    nextSequence: all.length,
  });

  const page = await api('/operations/steps', { run: 'r' });
  const rest = await api(/<(.+)>/.exec(page.headers.get('link'))[1], { run: 'r' });
  expect([page.json.length, rest.json.length, rest.headers.get('link')]).toEqual([1000, 200, null]);
  expect((await api('/runs/r/steps?cursor=1000')).json.items).toHaveLength(200);
});

test('a workflow is read as it is now, and cannot end the server', async () => {
  const { project, api } = await served({ 'flow.mjs': flow('') });
  expect((await api('/operations/show', { subject: 'flow.mjs' })).json.name).toBe('flow');
  project.write('flow.mjs', `${flow('')} process.exit(3);`);
  expect((await api('/operations/show', { subject: 'flow.mjs' })).json.code).toBe('LOAD_FAILED');
});

test('a signed webhook needs no token, and starts one run', async () => {
  const { cairn, api } = await served({ 'gated.yaml': GATED });
  const { secret } = await cairn.routineCreate('gated.yaml', { id: 'push', kind: 'github' });
  const body = '{ "ref":  "main" }';
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const headers = { 'X-Hub-Signature-256': signature, 'X-GitHub-Event': 'push', 'X-GitHub-Delivery': '1' };
  const send = (text) => api('/hooks/push', text, { token: null, headers });
  expect((await send(`${body} `)).status).toBe(401);
  expect([(await send(body)).json.status, (await send(body)).json.status]).toEqual(['started', 'duplicate']);
  expect((await cairn.wait('last')).status).toBe('waiting');
});

test('the OpenAPI document has each operation that is offered, and no other', async () => {
  const { paths } = (await (await served()).api('/openapi.json')).json;
  for (const [name, { needs, fields }] of Object.entries(operations)) {
    const schema = paths[`/operations/${name}`]?.post.requestBody.content['application/json'].schema;
    expect(schema?.properties).toEqual(needs && fields);
  }
});

test('a server continues what was cut off under the last one, and runs whose timers are due', async () => {
  const project = createProject({
    'cut.mjs': flow(`await cairn.step('work', async () => {
      const fs = await import('node:fs');
      if (fs.existsSync('died')) return;
      while (!fs.existsSync('die')) await new Promise((resolve) => setTimeout(resolve, 10));
      fs.writeFileSync('died', '');
      process.kill(process.pid, 'SIGKILL');
    });`),
    'late.mjs': flow("return cairn.approve('soon', { timeout: '1s' }).catch(({ code }) => code);"),
  });
  const first = project.start('serve', '--port', '0');
  const { api: before } = await addressOf(first);
  await before('/operations/run', { workflow: 'cut.mjs', id: 'cut', detach: true });
  first.kill('SIGTERM');
  expect((await first.done).exitCode).toBe(0);
  project.write('die', '');
  expect((await project.json('wait', 'cut')).status).toBe('interrupted');

  const { api } = await addressOf(project.start('serve', '--port', '0', '--token', 'given'));
  await api('/operations/run', { workflow: 'late.mjs', id: 'late', detach: true }, { token: 'given' });
  await until(async () => (await api('/runs/cut')).json.status === 'succeeded');
  await until(async () => (await api('/runs/late')).json.output === 'TIMEOUT');
});

test('a server acts on a decision that the last one did not get to', async () => {
  const project = createProject({ 'gate.mjs': flow("await cairn.approve('go'); return 'went';") });
  const first = project.start('serve', '--port', '0');
  await (await addressOf(first)).api('/operations/run', { workflow: 'gate.mjs', id: 'gate', detach: true });
  await project.cairn('wait', 'gate');
  first.kill('SIGTERM');
  await first.done;
  expect((await project.json('approve', 'gate', '--no-continue')).status).toBe('waiting');

  const { api } = await addressOf(project.start('serve', '--port', '0'));
  await until(async () => (await api('/runs/gate')).json.output === 'went');
});

test("a host's step is no approval, and a signal needs only the right to run", async () => {
  const { project, cairn, api } = await served({
    'job.mjs': `import { agent, parallel, waitFor, workflow } from 'cairnflow';
      export default workflow({ name: 'job' }, () => parallel([() => agent('Think'), () => waitFor('built')]));`,
  });
  await project.cairn('plan', 'job.mjs', '--id', 'r');
  const [reader, ci] = [await cairn.tokenCreate('reader'), await cairn.tokenCreate('ci', { can: ['run'] })];
  expect((await api('/runs/r/resume', {}, reader)).status).toBe(403);
  expect((await api('/runs/r/resume', {}, ci)).json).toMatchObject({ ok: true, actor: 'ci' });
  await cairn.wait('r');
  expect((await api('/runs/r')).json).toMatchObject({ waits: [{ kind: 'host' }], waitingForApproval: null });
});

test('each step after a join depends on all that was joined', async () => {
  const { project, api } = await served({
    'joins.js': `import { parallel, step } from 'cairnflow';
export default async function () {
  for (const names of [['a', 'b'], ['c', 'd']]) await parallel(names.map((name) => () => step(name, () => name)));
}`,
  });
  await project.cairn('run', 'joins.js', '--id', 'r');
  const detail = async (label) => (await api(`/runs/r/steps/${label}`)).json;
  const [a, b, c, d] = await Promise.all(['a', 'b', 'c', 'd'].map(detail));
  expect(new Set(c.dependsOn)).toEqual(new Set([a.stepKey, b.stepKey]));
  expect(d.dependsOn).toEqual(c.dependsOn);
});
