import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { exec } from '../../src/index.ts';
import { toArguments } from '../../src/steps/command-template.ts';
import { createHarness } from '../support/harness.js';

const words = (strings, ...values) => toArguments(strings, values);

describe('the template', () => {
  test.each([
    [words`git  log\n -n ${3}`, ['git', 'log', '-n', '3']],
    [words`echo ${'a b'} ${['c d', 'e']} ${[]} ${''}`, ['echo', 'a b', 'c d', 'e', '']],
    [words`git log --author=${'A B'} ${'x'}..${'y'}`, ['git', 'log', '--author=A B', 'x..y']],
    [words`git commit -m "fix: ${'it'}'s done" ''`, ['git', 'commit', '-m', "fix: it's done", '']],
    [words`grep "|" a|b ${'&&'}`, ['grep', '|', 'a|b', '&&']],
    [words`sh -c 'cat "$1" | wc' sh ${'f'}`, ['sh', '-c', 'cat "$1" | wc', 'sh', 'f']],
  ])('%j', (actual, expected) => expect(actual).toEqual(expected));

  test.each([
    [() => words`cat a | wc`, 'runs no shell'],
    [() => words`make && test`, 'runs no shell'],
    [() => words`make 2>&1`, 'runs no shell'],
    [() => words`bash -lc "echo ${'$(id)'}"`, 'would be run as code'],
    [() => words`node -e "console.log('${'a'}')"`, 'would be run as code'],
    [() => words`sudo python3 -c "print(${'a'})"`, 'would be run as code'],
    [() => words`echo "open`, 'never closed'],
    [() => words`echo ${undefined}`, 'but got undefined'],
    [() => words` `, 'is empty'],
  ])('%s is refused', (split, message) => expect(split).toThrow(message));

  test('any value is one whole argument, bare or in either kind of quotes', () => {
    fc.assert(
      fc.property(
        fc.string({ unit: 'binary' }),
        (value) => expect(words`x ${value} "${value}" '${value}'`).toEqual(['x', value, value, value]) && true,
      ),
      { seed: 1 },
    );
  });
});

test('a command gives its output less the final newline, in its cwd, with its env and stdin', async () => {
  const h = await createHarness({ files: { 'sub dir/é': 'file\r\n' } });
  const summary = await h.run(
    () => exec({ cwd: 'sub dir', env: { NAME: 'env' }, stdin: 'stdin\n' })`sh -c 'cat é -; echo $NAME; echo oops >&2'`,
  );
  expect(summary.output).toEqual({
    stdout: 'file\r\nstdin\nenv',
    stderr: 'oops',
    lines: ['file', 'stdin', 'env'],
    exitCode: 0,
  });
});

test('a non-zero exit throws with the output and the place, unless reject is false', async () => {
  const h = await createHarness();
  expect((await h.run(() => exec`sh -c 'echo why >&2; exit 7'`)).error).toMatchObject({
    code: 'COMMAND_FAILED',
    message: "sh -c 'echo why >&2; exit 7' exited with code 7.\nwhy",
    details: { exitCode: 7, stderr: 'why' },
    place: expect.stringMatching(/exec\.test\.js:\d+:\d+$/),
  });
  expect(await h.run(() => exec({ reject: false })`false`)).toMatchObject({
    status: 'succeeded',
    output: { exitCode: 1, lines: [] },
  });
});

test('a missing program, a signal and endless output are failures even with reject: false', async () => {
  const h = await createHarness();
  const lenient = exec({ reject: false });
  const summary = await h.run(() =>
    Promise.all(
      [lenient`no-such-program`, lenient`sh -c 'kill -9 $$'`, lenient`cat /dev/zero`].map((call) =>
        call.catch(({ code }) => code),
      ),
    ),
  );
  expect(summary.output).toEqual(['COMMAND_NOT_FOUND', 'COMMAND_FAILED', 'TOO_LARGE']);
});

test("watching for changes leaves the user's index and objects alone", async () => {
  const h = await createHarness({ files: { tracked: '1', '.gitignore': 'ignored\n' } });
  const objects = h.git('count-objects');
  await h.run(async () => [
    await exec`touch ignored`,
    await exec`touch untracked`,
    await exec`rm tracked`,
    await exec`true`,
  ]);
  expect((await h.steps()).map(({ changedFiles }) => changedFiles)).toEqual([false, true, true, false]);
  expect([h.git('status', '--porcelain'), h.git('count-objects')]).toEqual([' D tracked\n?? untracked', objects]);
});
