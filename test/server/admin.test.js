import { expect, test } from 'vitest';
import { GATED, served } from './support.js';

test('only a token with that right manages tokens, and it gives no right that it lacks', async () => {
  const { api } = await served({});
  const call = (name, body, token) => api(`/operations/${name}`, body, token && { token });
  const create = async (name, can, token) => call('tokenCreate', { name, can }, token);
  const strong = (await create('strong', ['approve,run,report'])).json.token;
  const keeper = (await create('keeper', ['tokens,run'])).json.token;

  expect((await create('more', [], strong)).status).toBe(403);
  expect((await call('tokenList', {}, strong)).status).toBe(403);
  expect((await call('tokenRevoke', { name: 'keeper' }, strong)).status).toBe(403);
  for (const can of [['approve'], ['run', ' Approve'], ['report']])
    expect((await create('more', can, keeper)).status).toBe(403);

  expect((await create('ci', ['run'], keeper)).json.rights).toEqual(['read', 'run']);
  await call('tokenRevoke', { name: 'strong' }, keeper);
  const listed = await call('tokenList', {}, keeper);
  expect(listed.json.map(({ name }) => name)).toEqual(['ci', 'keeper']);
  expect(listed.text).not.toContain(keeper);
});

test('a schedule that passes gates by flag is set going only with the right to approve', async () => {
  const { api, cairn } = await served({ 'gated.yaml': GATED });
  await cairn.scheduleCreate('gated.yaml', { id: 'waves', every: '1d', autoConfirmAll: true });
  const { token } = await cairn.tokenCreate('ci', { can: ['run'] });
  const ask = async (name, options) => (await api(`/operations/${name}`, { schedule: 'waves' }, options)).status;

  expect(await ask('scheduleRunNow', { token })).toBe(403);
  expect(await ask('schedulePause', { token })).toBe(200);
  expect(await ask('scheduleResume', { token })).toBe(403);
  expect(await ask('scheduleResume')).toBe(200);
  expect(await cairn.status()).toEqual([]);
});
