import { expect, test } from 'vitest';
import { keepLastWords } from '../../src/agents/program.ts';
import { trackProgress } from '../../src/agents/progress.ts';
import { Secrets } from '../../src/process/secrets.ts';

const env = { DB_PASSWORD: 'correct horse battery staple', SIGNING_KEY: 'correct-first-line\nsecond-line' };
const secrets = new Secrets(env);
const mask = (text) => secrets.mask(text);

test.each(Object.values(env))('a shortened line keeps no part of the secret %j', (secret) => {
  const events = [];
  const progress = trackProgress({ name: 'a' }, { mask, report: (event) => events.push(event) });
  const text = `${'x'.repeat(100)} ${secret}`;
  progress.activity(text);
  progress.tool('shell', { command: text });
  progress.denied('shell', { command: text });
  expect(events).toHaveLength(3);
  expect(JSON.stringify(events)).not.toContain('correct');
});

test("the end of a program's last words keeps no part of a secret", () => {
  const lastWords = keepLastWords({ mask });
  lastWords.add(`${env.DB_PASSWORD}${'x'.repeat(1490)}`);
  expect(lastWords.explain({ exitCode: 1 }).message).not.toContain('staple');
});
