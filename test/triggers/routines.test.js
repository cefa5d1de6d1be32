import { createHmac } from 'node:crypto';
import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newOwner } from '../../src/journal/owner.ts';
import { TriggerTable } from '../../src/journal/triggers.ts';
import { receiveWebhook } from '../../src/operations/routines/deliver.ts';
import { takeDelivery } from '../../src/triggers/routine.ts';
import { openProject } from './support.js';

const OPENED = { action: 'opened', number: 7, repository: { name: 'cairn' } };

async function githubRoutine() {
  const opened = openProject();
  const { secret } = await opened.call('routineCreate', {
    id: 'pr',
    kind: 'github',
    workflow: 'pr.yaml',
    arguments: ['--base', 'main'],
    mock: true,
    event: ['pull_request.opened'],
    match: ['repository.name=cairn', 'repository.name=other'],
    map: ['pr=number'],
  });
  const send = (payload, { name = 'pr', key = secret, ...headers } = {}) => {
    const body = typeof payload === 'string' ? payload : JSON.stringify(payload);
    const signed = {
      'x-hub-signature-256': `sha256=${createHmac('sha256', key).update(body).digest('hex')}`,
      'x-github-delivery': 'd-1',
      'x-github-event': 'pull_request',
    };
    return receiveWebhook({ name, headers: { ...signed, ...headers }, body: Buffer.from(body) }, opened.context);
  };
  return { ...opened, secret, send };
}

test('a delivery starts one run, however often it comes', async () => {
  const { project, call, secret, send } = await githubRoutine();
  const receipts = await Promise.all([send(OPENED), send(OPENED), send(OPENED)]);
  expect(receipts.map(({ status }) => status).sort()).toEqual(['duplicate', 'duplicate', 'started']);
  expect((await call('wait', { run: receipts[0].runId })).output).toEqual({ pr: 7, base: 'main' });
  const form = `payload=${encodeURIComponent(JSON.stringify(OPENED))}`;
  expect(await send(form, { 'content-type': 'application/x-www-form-urlencoded' })).toMatchObject({
    status: 'duplicate',
  });
  expect(await call('status')).toHaveLength(1);

  expect(JSON.stringify(await call('routineList'))).not.toContain(secret);
  expect(project.read('.cairn/journal.db') + project.read('.cairn/journal.db-wal')).not.toContain(secret);
  expect(statSync(project.path('.cairn/triggers/1.secret')).mode & 0o777).toBe(0o600);
  await call('routineDelete', { routine: 'pr' });
  expect(project.exists('.cairn/triggers/1.secret')).toBe(false);
});

test('what is refused or ignored changes nothing', async () => {
  const { call, send } = await githubRoutine();
  for (const [payload, headers, code] of [
    [OPENED, { key: 'another' }, 'BAD_SIGNATURE'],
    [OPENED, { 'x-hub-signature-256': '' }, 'BAD_SIGNATURE'],
    [OPENED, { 'x-hub-signature-256': 'sha256=ab' }, 'BAD_SIGNATURE'],
    [OPENED, { name: 'nobody' }, 'BAD_SIGNATURE'],
    [OPENED, { 'x-github-delivery': '' }, 'BAD_PAYLOAD'],
    [{ ...OPENED, number: 'command:true' }, {}, 'FORBIDDEN'],
    ['{"action":', {}, 'BAD_PAYLOAD'],
    ['['.repeat(100_000) + ']'.repeat(100_000), {}, 'BAD_PAYLOAD'],
    [{ text: 'x'.repeat(2 ** 20) }, {}, 'PAYLOAD_TOO_LARGE'],
  ])
    await expect(send(payload, headers)).rejects.toMatchObject({ name: 'CairnError', code });
  for (const [payload, headers, reason] of [
    [OPENED, { 'x-github-event': 'ping' }, 'It is the ping with which GitHub tests a webhook.'],
    [{ ...OPENED, action: 'closed' }, {}, 'The event is not pull_request.opened.'],
    [{ action: 'opened' }, {}, 'repository.name is not cairn or other.'],
  ])
    expect(await send(payload, headers)).toMatchObject({ status: 'ignored', reason });
  expect([await call('routineHistory'), await call('status')]).toEqual([[], []]);
});

test('a delivery whose run could not start may come again', async () => {
  const { call, send } = await githubRoutine();
  await expect(send({ ...OPENED, number: '--agent=x' })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await call('wait', { run: (await send(OPENED)).runId });
  expect(await call('routineHistory')).toMatchObject([{ key: 'd-1', status: 'succeeded' }]);
});

test('a flood is refused', async () => {
  const { context, send } = await githubRoutine();
  const table = new TriggerTable((await context.store.journal()).database, 'routine');
  await table.database.transaction(() => {
    for (let index = 0; index < 60; index++) takeDelivery(table, table.named('pr'), `${index}`, '{}', newOwner(false));
  });
  await expect(send(OPENED)).rejects.toMatchObject({ code: 'TOO_MANY_EVENTS' });
});

test('a prompt gets the payload fenced, and a workflow gets it as an input', async () => {
  const { project, call } = openProject();
  const payload = { title: '``` ${{ 1 + 1 }} $(touch ran)' };
  await call('routineCreate', { id: 'ask', prompt: 'Triage this.', mock: true });
  await project.cairn('routine', 'create', 'mark.mjs', '--id', 'mark');
  const asked = await project.json('routine', 'fire', 'ask', JSON.stringify(payload));
  const marked = await call('routineFire', { routine: 'mark', payload });
  expect((await call('wait', { run: marked.runId })).output).toEqual({ payload });
  await call('wait', { run: asked.runId });
  expect((await call('show', { subject: asked.runId, step: 'prompt' })).request.prompt).toContain(
    `Triage this.\n\nThe event:\n\`\`\`\`data\n${JSON.stringify(payload)}\n\`\`\`\`\n\nThe blocks marked`,
  );
});

test('a routine is checked when it is created', async () => {
  const { call } = openProject();
  for (const [change, message] of [
    [{ map: ['pr=number'] }, 'base'],
    [{ map: ['pull=number'] }, 'has no input "pull"'],
    [{ match: ['action'] }, 'PATH=VALUE'],
    [{ secretEnv: 'UNSET' }, 'at least 16 characters'],
  ])
    await expect(call('routineCreate', { workflow: 'pr.yaml', mock: true, ...change })).rejects.toThrow(message);
  expect(await call('routineList')).toEqual([]);
});
