import { expect, test } from 'vitest';
import { commandAgent } from '../../src/agents/command.ts';
import { commandLineOf, play } from './play.js';

const agent = commandAgent(commandLineOf('play.mjs'));

test('the prompt goes to stdin and stdout is the answer, less its last newline', async () => {
  const prompt = `/${'é $(x) '.repeat(400_000)}`;
  const turn = play(agent, [{ stderr: 'noise' }, { stdout: ' a\n\nb\r\n' }], { prompt, model: 'big', effort: 'low' });
  expect(await turn.reply).toEqual({ text: ' a\n\nb' });
  expect(turn.start().stdin === prompt).toBe(true);
  expect(turn.start().env).toMatchObject({ CAIRN_MODEL: 'big', CAIRN_EFFORT: 'low' });
});

test('the system prompt comes before the prompt', async () => {
  const turn = play(agent, [], { system: 'Be brief.' });
  await turn.reply;
  expect(turn.start().stdin).toBe('<instructions>\nBe brief.\n</instructions>\n\nDo it.');
});

test('the command line is split as in a shell, and nothing is expanded', async () => {
  const turn = play(commandAgent(`${commandLineOf('play.mjs')} 'a b' --x="c d" $HOME * ; | ''`), []);
  await turn.reply;
  expect(turn.start().args).toEqual(['a b', '--x=c d', '$HOME', '*', ';', '|', '']);
});

test.for(['', 'agent "unclosed'])('the command line %j is refused', (line) => {
  expect(() => commandAgent(line)).toThrow(/^Cannot read the command line/);
});

test.for([
  [[{ stdout: 'Looks fine' }, { stderr: 'It broke' }, { exit: 3 }], 'AGENT_FAILED', /It broke.*exited with 3/s],
  [[{ stderr: 'HTTP 429' }, { exit: 1 }], 'AGENT_RATE_LIMIT', /429/],
  [[{ stdout: "You've hit your limit · resets 2am (UTC)\n" }], /AGENT_QUOTA|AGENT_RATE_LIMIT/, /resets 2am/],
  [[{ flood: true }], 'AGENT_FAILED', /more than 64 MB/],
])('%j fails as %s', async ([steps, code, message]) => {
  await expect(play(agent, steps).reply).rejects.toMatchObject({
    code: expect.stringMatching(code),
    message: expect.stringMatching(message),
  });
});

test('a program that does not exist is missing', async () => {
  await expect(play(commandAgent('absent --flag'), []).reply).rejects.toMatchObject({ code: 'AGENT_MISSING' });
});
