import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProject, until } from '../support/project.js';
import { GATED, served } from './support.js';

const WIDE = `import { parallel, phase, step, waitFor, workflow } from 'cairnflow';
export default workflow({ name: 'wide' }, async () => {
  phase('Map');
  const check = (n) => step('check ' + n, () => { if (n === 7) throw new Error('No'); return n; });
  await parallel(Array.from({ length: 30 }, (_, n) => () => check(n)));
  phase('Reduce');
  await waitFor('go');
  await step('sum', () => 1);
});`;

test('the timeline folds a fan-out, keeps its failure in sight, and follows the run', async () => {
  const { project, cairn, api } = await served({ 'wide.mjs': WIDE });
  await project.cairn('run', 'wide.mjs', '--id', 'r');
  const rows = async (query = '') => (await api(`/runs/r/timeline?${query}`)).json.items;
  const labels = async (query) => (await rows(query)).map(({ label }) => label);

  const [map, fanOut, ...rest] = await rows();
  expect(fanOut).toMatchObject({ type: 'fan-out', label: 'check …', steps: 30, tally: { succeeded: 29, failed: 1 } });
  expect(rest.length).toBeLessThanOrEqual(4);
  expect(rest).toContainEqual(expect.objectContaining({ label: 'check 7', status: 'failed', error: 'No' }));
  expect(await labels(`toggled=${fanOut.id}&cursor=30&limit=3`)).toEqual(['check 28', 'check 29', 'Reduce']);
  expect((await labels(`toggled=${map.id}`)).slice(0, 2)).toEqual(['Map', 'Reduce']);
  expect(await labels('only=failed')).toEqual(['Map', 'check 7']);
  expect(await labels('search=CK%2029')).toEqual(['Map', 'check 29']);
  const group = (await api('/runs/r/graph')).json.nodes.find(({ type }) => type === 'group');
  expect(await rows(`group=${group.id}`)).toHaveLength(1 + 29);

  const before = (await api('/runs/r/overview')).json;
  expect(before).toMatchObject({ status: 'waiting', steps: 31, openWaits: 1 });
  await project.cairn('signal', 'r', 'go', '--wait');
  const after = (await api('/runs/r/overview')).json;
  const { status, counts, elapsedMs } = await cairn.status('r');
  expect(after).toMatchObject({ status, counts, elapsedMs, steps: 32, openWaits: 0 });
  expect(after.revision).not.toBe(before.revision);
  for (const { startMs, endMs } of await rows())
    expect(0 <= startMs && startMs <= endMs && endMs <= elapsedMs).toBe(true);
});

test('the steps of a forEach keep their label, and name their item without its secrets', async () => {
  const { project, api } = await served({
    'each.yaml': `name: each
steps:
  - id: show
    forEach: [2, { file: a.js }, key-0123456789abcdef]
    value: \${{ index }}
  - id: after
    value: done
`,
  });
  await project.cairn('run', 'each.yaml', '--id', 'r', { env: { SHOP_API_KEY: 'key-0123456789abcdef' } });
  const { items } = (await api('/runs/r/steps')).json;
  expect(items.map(({ label }) => label)).toEqual(['show', 'show', 'show', 'after']);
  expect(items.map(({ item }) => item)).toEqual(['2', '{"file":"a.js"}', expect.not.stringContaining('0123'), null]);
});

test('runs are searched and filtered across pages, and their waits are listed', async () => {
  const { cairn, api } = await served({ 'gated.yaml': GATED, 'other.yaml': GATED.replace('gated', 'Änderung') });
  for (const id of ['a', 'b', 'c']) await cairn.run('gated.yaml', { id });
  await cairn.run('other.yaml', { id: 'd' });
  await cairn.cancel('b');
  const ids = ({ items }) => items.map(({ runId }) => runId);

  const first = (await api('/runs?search=GAT&status=waiting&limit=1')).json;
  const second = (await api(`/runs?search=GAT&status=waiting&limit=1&cursor=${first.nextCursor}`)).json;
  expect([ids(first), ids(second), second.nextCursor]).toEqual([['c'], ['a'], null]);
  expect(ids((await api('/runs?search=änd')).json)).toEqual(['d']);
  expect((await api('/runs?status=done')).json.code).toBe('BAD_USAGE');
  expect(ids((await api('/waits')).json)).toEqual(['d', 'c', 'a']);

  expect((await api('/runs/a/approve', {})).json.actor).toBe('tester');
  expect((await api('/waits')).json.needPerson).toBe(2);
  await cairn.wait('a');
});

test("a gate's files are shown only from the project, and it asks again once they change", async () => {
  const { project, cairn, api } = await served({
    'files.yaml': 'name: files\nsteps:\n  - id: review\n    approve: Well?\n    files: [docs, away.txt]\n',
    'docs/plan.md': 'One',
    'docs/logo.bin': Buffer.from([0xff, 0xfe]),
  });
  project.write(project.outside('private.txt'), 'Private');
  for (const link of ['away.txt', 'docs/link.txt']) symlinkSync(project.outside('private.txt'), project.path(link));
  await cairn.run('files.yaml', { id: 'r' });
  const path = '/runs/r/waits/review';

  const { files, hash } = (await api(path)).json;
  expect(Object.fromEntries(files.map((file) => [file.path, file.text ?? file.omitted]))).toEqual({
    'away.txt': 'It is outside the project.',
    'docs/link.txt': 'It is a link.',
    'docs/logo.bin': 'It is no text.',
    'docs/plan.md': 'One',
  });
  project.write('docs/plan.md', 'Two');
  expect((await api(`${path}?brief=true`)).json).toMatchObject({ hash, changedFiles: ['docs'] });
  expect((await api(`${path}/renew`, {}, await cairn.tokenCreate('reader'))).status).toBe(403);
  await api(`${path}/renew`, {});
  await cairn.wait('r');
  const renewed = (await api(path)).json;
  expect(renewed).toMatchObject({ isOpen: true, decision: null, changedFiles: [] });
  expect(renewed.hash).not.toBe(hash);
});

test("a step's diff is what it changed in the project, and its output is cut at a line", async () => {
  const { cairn, api } = await served({
    'edit.yaml': `name: edit\nsteps:\n  - id: edit\n    run: echo new > a.txt; perl -e 'print "line $_\\n" for 1..20000'\n`,
    'a.txt': 'old\n',
  });
  await cairn.run('edit.yaml', { id: 'r' });
  expect((await api('/runs/r/steps/edit/diff')).json.diff).toContain('-old\n+new');
  const { text, isCut } = (await api('/runs/r/steps/edit/output')).json;
  expect([isCut, /^line \d{5}\n/.test(text), text.endsWith('line 20000\n')]).toEqual([true, true, true]);
});

test.runIf(process.platform === 'linux')(
  '`cairn ui` hands the browser a ticket that works once, and not the token',
  async () => {
    const project = createProject({ 'gated.yaml': GATED });
    await project.cairn('run', 'gated.yaml', '--id', 'r');
    const [browser, opened] = [project.outside('browser'), project.outside('opened')];
    project.write(browser, `#!/bin/sh\necho "$1" > ${opened}\n`, { mode: 0o755 });
    const child = project.start('ui', 'last', '--port', '0', { env: { BROWSER: browser } });
    const [printed] = await until(() => /^\S+(?=\n)/.exec(child.output.stdout));
    const address = new URL(await until(() => project.lines(opened)[0]));
    const [, token] = printed.split('#token=');
    const [, ticket] = address.hash.split('#ticket=');

    expect(address.pathname).toBe('/ui/runs/r');
    expect(address.href).not.toContain(token);
    const redeem = () =>
      fetch(new URL('/tickets/redeem', address), { method: 'POST', body: JSON.stringify({ ticket }) });
    expect(await (await redeem()).json()).toEqual({ token });
    expect((await redeem()).status).toBe(401);
    expect((await project.cairn('ui', 'none', '--no-open')).stderr).toContain('There is no run "none"');
  },
);
