import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { get, request } from 'node:http';
import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { GATED, served } from './support.js';

const refusal = ({ status, json }) => `${status} ${json.error} ${json.code}`;
const FORBIDDEN = '403 forbidden FORBIDDEN';

test('bad tokens, sites and bodies get clear refusals that change nothing', async () => {
  const { project, cairn, api, url } = await served({ 'gated.yaml': GATED });
  await cairn.run('gated.yaml', { id: 'r' });
  const { token: reader } = await cairn.tokenCreate('reader');
  const { token: gone } = await cairn.tokenCreate('gone', { can: ['approve'] });
  await cairn.tokenRevoke('gone');
  const before = await cairn.events('r');

  const approve = async (body, options) => {
    const response = await api('/runs/r/approve', body, options);
    expect(response.json).toMatchObject({ message: expect.any(String), hint: expect.any(String) });
    return refusal(response);
  };
  for (const token of [null, 'wrong', gone]) expect(await approve({}, { token })).toBe('401 unauthorized UNAUTHORIZED');
  expect(await approve({}, { token: reader })).toBe(FORBIDDEN);
  for (const Origin of ['https://site.invalid', 'null'])
    expect(await approve({}, { headers: { Origin } })).toBe(FORBIDDEN);
  for (const body of ['{', '[]', 'null', { note: 1 }, { step: 'review' }])
    expect(await approve(body)).toBe('400 invalid_body BAD_USAGE');
  // Only announced, since sending it would race with the server's hanging up.
  const headers = { Authorization: `Bearer ${reader}`, 'Content-Length': 11 * 2 ** 20 };
  const huge = request(`${url}/runs/r/approve`, { method: 'POST', headers, agent: false }).on('error', () => {});
  huge.flushHeaders();
  const [tooLarge] = await once(huge, 'response');
  expect(refusal({ status: tooLarge.statusCode, json: await readJson(tooLarge) })).toBe('413 too_large BODY_TOO_LARGE');
  huge.destroy();
  expect(await approve({ stepKey: 'hello' })).toBe('409 conflict NO_WAIT');
  expect(await approve({ hash: 'other' })).toBe('409 conflict STALE_DECISION');
  expect(refusal(await api('/runs/r/resume', {}))).toBe('409 conflict NO_WAIT');
  expect(refusal(await api('/runs/r/cancel', {}, { token: reader }))).toBe(FORBIDDEN);
  expect(refusal(await api('/runs/r/logs?limit=-1'))).toBe('400 invalid_body BAD_USAGE');
  expect(refusal(await api('/operations/constructor', {}))).toBe('404 not_found UNKNOWN_OPERATION');
  expect(refusal(await api('/hooks/none', {}, { token: null }))).toBe('401 unauthorized BAD_SIGNATURE');
  const misnamed = await new Promise((resolve) => get(`${url}/health`, { headers: { Host: 'site.invalid' } }, resolve));
  expect(misnamed.resume().statusCode).toBe(403);

  expect((await api('/health', undefined, { token: null })).json).toEqual({ ok: true });
  expect((await api('/runs/r', undefined, { token: reader, headers: { Origin: url } })).json.status).toBe('waiting');
  expect(await cairn.events('r')).toEqual(before);
  expect(await cairn.tokenList()).toEqual([{ name: 'reader', rights: ['read'], createdAt: expect.any(String) }]);
  for (const file of ['journal.db', 'journal.db-wal'])
    expect(readFileSync(project.path(`.cairn/${file}`)).includes(reader)).toBe(false);
});

test('a remote caller is held to the project and to its rights', async () => {
  const { project, cairn, api } = await served({
    'gated.yaml': GATED,
    'asks.yaml': 'name: asks\nsteps:\n  - id: review\n    approve: Well?\n',
    'tool.mjs': "import { writeFileSync } from 'node:fs';\nwriteFileSync(new URL('ran', import.meta.url), '');",
  });
  project.write(project.outside('other.yaml'), GATED);
  symlinkSync(project.outside('other.yaml'), project.path('link.yaml'));
  symlinkSync(project.home, project.path('away'));
  await cairn.run('asks.yaml', { id: 'held', sandbox: 'readonly' });
  await cairn.run(project.outside('other.yaml'), { id: 'outsider' });
  await cairn.run('gated.yaml', { id: 'waved', autoConfirmAll: true });
  await cairn.routineCreate('gated.yaml', { id: 'waves', confirm: ['review'] });
  const { token } = await cairn.tokenCreate('ci', { can: ['run'] });

  const workflow = 'gated.yaml';
  const requests = [
    ...['../other.yaml', project.outside('other.yaml'), '../missing.yaml', 'link.yaml', 'tool.mjs'].flatMap((file) => [
      ['run', { workflow: file }],
      ['validate', { workflow: file }],
      ['show', { subject: file }],
    ]),
    ['run', { workflow, agent: 'command:cat' }],
    ['run', { workflow, input: { judges: ['acp:cat'] } }],
    ['run', { workflow, arguments: ['--using=command:cat'] }],
    ['topologyApply', { name: 'debate', task: 'x', using: ['command:cat'] }],
    ['run', { workflow, autoConfirmAll: true }],
    ['run', { workflow, confirm: ['review'] }],
    ['run', { workflow, sandbox: 'away/profile.json' }],
    ['run', { workflow: 'release-cut', input: { check: ['true'] } }],
    ['run', { workflow: 'write-a-prd', input: { to: '../prd.md' } }],
    ['resume', { run: 'held', sandbox: 'none' }],
    ['run', { workflow: 'asks.yaml', id: 'held', sandbox: 'workspace-write' }],
    ['resume', { run: 'outsider' }],
    ['resume', { run: 'held', maxAgents: 1000 }],
    ['run', { workflow: 'asks.yaml', id: 'held', maxCost: 1000 }],
    ['resume', { run: 'waved', redo: ['*'] }],
    ['fork', { run: 'waved', from: 'hello' }],
    ['routineFire', { routine: 'waves' }],
    ['report', { run: 'held', output: 'away/report.md' }],
    ['boardWrite', { kind: 'artifact', path: 'link.yaml' }],
    ['approve', { run: 'held' }],
    ['tokenCreate', { name: 'more', can: ['approve'] }],
    ['routineCreate', { workflow: 'release-cut', map: ['check=text'] }],
    ['init', {}],
    ['gc', {}],
  ];
  for (const [name, body] of requests)
    expect(refusal(await api(`/operations/${name}`, body, { token })), JSON.stringify([name, body])).toBe(FORBIDDEN);
  expect(await cairn.status()).toHaveLength(3);
  expect((await api('/operations/resume', { run: 'waved' }, { token })).json.status).toBe('succeeded');
  expect(project.exists('ran')).toBe(false);
});

test("a result's file is the project's, wherever the server was started", async () => {
  const { cairn, api } = await served({
    'job.yaml': 'name: job\nsteps:\n  - id: read\n    agent: Read\n',
    'README.md': 'Of the project',
  });
  await cairn.plan('job.yaml', { id: 'r' });
  await api('/operations/result', { run: 'r', step: 'read', file: 'README.md', wait: true });
  expect((await api('/runs/r/steps/read')).json.result).toBe('Of the project');
});

test('an option that is sent as an argument is told where it belongs', async () => {
  const { api } = await served({ 'gated.yaml': GATED });
  const { json } = await api('/operations/run', { workflow: 'gated.yaml', arguments: ['--mock'] });
  expect(json).toMatchObject({ code: 'BAD_USAGE', hint: expect.stringContaining('a field of its own') });
});
