import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agent, exec, log, parallel, step } from '../../src/index.ts';
import { looksSecret, Secrets } from '../../src/process/secrets.ts';
import { createHarness } from '../support/harness.js';

const TOKEN = 'tok-4f9"a\\77c1e2';

function everythingUnder(dir) {
  const paths = readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
  return paths
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'latin1'))
    .join();
}

test.each([
  ['GITHUB_TOKEN', true],
  ['AWS_SECRET_ACCESS_KEY', true],
  ['PGPASSWORD', true],
  ['npm_config__authToken', true],
  ['x-api-key', true],
  ['PATH', false],
  ['PWD', false],
  ['KEYBOARD', false],
  ['GIT_AUTHOR_NAME', false],
  ['MAX_OUTPUT_TOKENS', false],
  ['GIT_CONFIG_KEY_0', false],
])('%s looks secret: %s', (name, expected) => expect(looksSecret(name)).toBe(expected));

test("an agent gets its provider's secrets and those it is given, and no others", async () => {
  const seen = [];
  const adapter = {
    name: 'own',
    credentials: () => ['OWN_API_KEY'],
    billing: () => 'OWN_API_KEY',
    turn: async (_turn, { env }) => seen.push(env) && { text: 'ok' },
  };
  const env = {
    OWN_API_KEY: 'own-0123456789',
    GITHUB_TOKEN: TOKEN,
    DATABASE_URL: 'postgres://me:hunter22@db/app',
    EDITOR: 'vi',
  };
  const h = await createHarness({ env, config: { agents: { own: { adapter } } } });
  await h.run(async () => [
    await agent('a', { using: 'own' }),
    await agent('b', { using: 'own', env: { GITHUB_TOKEN: TOKEN } }),
  ]);
  expect(seen.map((each) => Object.keys(env).filter((name) => each[name]))).toEqual([
    ['OWN_API_KEY', 'EDITOR'],
    ['OWN_API_KEY', 'GITHUB_TOKEN', 'EDITOR'],
  ]);
  expect(h.notices()).toEqual([expect.stringContaining('own will bill the API key in OWN_API_KEY')]);
});

test('no value reaches the store, the logs or a summary, by any way', async () => {
  const split =
    'printf %s "${MY_TOKEN%????}"; echo between >&2; sleep 0.05; printf %s "${MY_TOKEN#"${MY_TOKEN%????}"}"; exit $0';
  const h = await createHarness({
    env: { MY_TOKEN: TOKEN },
    answer: (_turn, context) => context.log(JSON.stringify({ TOKEN })) ?? `it is ${TOKEN}`,
  });
  const flow = async (input) => {
    log(input);
    await parallel([
      () => exec`sh -c ${split} 0`,
      () => exec`sh -c ${split} 1`,
      () => exec`echo ${TOKEN}`,
      () => exec({ env: { OTHER_KEY: 'given-77c1e2-only-here' } })`env`,
      () => agent(`use ${TOKEN}`),
      () => step(TOKEN, () => ({ [TOKEN]: TOKEN })),
      () => step('throws', () => Promise.reject(new Error(TOKEN))),
    ]);
    return [input, input === TOKEN];
  };
  const summary = await h.run(flow, { input: TOKEN });
  expect(summary.output).toEqual(['[secret:MY_TOKEN]', true]);
  expect((await h.sdk.resume('r')).output).toEqual(summary.output);
  expect(everythingUnder(h.path('.cairn')) + JSON.stringify([summary, h.events])).not.toContain('77c1e2');
});

test('plain data under a name like a secret still counts, and a secret that is loaded late is masked', async () => {
  const h = await createHarness({ env: { AUTH_URL: 'http://localhost:3000' } });
  let keys = ['PROJ-1234', 'cache-0123456789', 'cache-9876543210'];
  const flow = async () => {
    h.env.LATE_TOKEN = 'late-0123456789';
    const results = await Promise.all(
      keys.map((key) => exec({ env: { THE_KEY: key } })`sh -c 'echo "$AUTH_URL \${THE_KEY#*-} $LATE_TOKEN"'`),
    );
    return results.map(({ stdout }) => stdout);
  };
  expect((await h.run(flow)).output[0]).toBe('http://localhost:3000 1234 [secret:LATE_TOKEN]');
  keys = keys.slice(2);
  expect((await h.run(flow)).output).toEqual([expect.stringContaining('9876543210')]);
});

test('a rotated secret repeats no work', async () => {
  const h = await createHarness();
  const flow = (token) => () => exec({ env: { API_TOKEN: token } })`echo ${`Bearer ${token}`}`;
  await h.run(flow('first-0123456789'));
  expect((await h.run(flow('second-0123456789'))).counts).toEqual({ ran: 0, reused: 1, failed: 0 });
});

test('a value that is an ordinary word is left alone in results', () => {
  expect(new Secrets({ DB_PASSWORD: 'postgres', KEY_FILE: '/etc/ssl/key.pem' }).mask('postgres /etc/ssl/key.pem')).toBe(
    'postgres /etc/ssl/key.pem',
  );
});

test('however a text is split, the stream masks it as the whole would be', () => {
  const secrets = new Secrets({ A_KEY: 'abab-1234', B_KEY: '1234-abab-xyz', C_KEY: 'abab-1234-longer' });
  const texts = fc
    .array(fc.constantFrom('ab', 'abab-1234', '-', '1234', '-abab-xyz', '-longer', ' '), { maxLength: 12 })
    .map((parts) => parts.join(''));
  const property = fc.property(texts, fc.infiniteStream(fc.integer({ min: 1, max: 12 })), (text, sizes) => {
    let written = '';
    const stream = secrets.stream((piece) => (written += piece));
    for (let at = 0; at < text.length;) stream.write(text.slice(at, (at += sizes.next().value)));
    stream.end();
    expect(written).toBe(secrets.mask(text));
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
