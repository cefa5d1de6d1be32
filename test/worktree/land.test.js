import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, approve, exec, land, parallel, pipeline, worktree } from '../../src/index.ts';
import { createHarness, range, withEditor } from '../support/harness.js';

const sh = (script, options = {}) => exec(options)`sh -c ${script}`;
const change = (name, script) => worktree(name, () => sh(script));
const subjects = (h, branch = 'main') => h.git('log', '--format=%s', branch).split('\n').slice(0, -1).reverse();
const noBad = () => sh('test ! -e bad');
/** A check that also counts its runs. */
const counted = (h, script) => () => sh(`echo x >> ${h.outside('checks')}; ${script}`);
const checks = (h) => h.lines(h.outside('checks')).length;

test('32 parallel worktrees land with a check each', async () => {
  const h = await createHarness();
  const flow = () =>
    pipeline(
      range(32),
      (n) => change(`c${n}`, `touch f${n}`),
      (made) => land(made, { check: counted(h, 'true') }),
    );
  const summary = await h.run(flow);
  expect([summary.status, checks(h), subjects(h).length, h.git('status', '--porcelain')]).toEqual([
    'succeeded',
    32,
    32,
    '',
  ]);
  expect(await h.run(flow)).toMatchObject({ output: summary.output, counts: { ran: 0 } });
  expect(await h.sdk.gc('r')).toMatchObject({ keptRefs: [] });
  expect(h.git('for-each-ref', 'refs/cairn')).toBe('');
});

test('the commit has the message, and trailers that name the run and its check', async () => {
  const h = await createHarness();
  const { output } = await h.run(async () => [
    await land(await change('a', 'touch a'), { check: () => exec`test -e a`, message: 'Add a' }),
    await land(await change('b', 'touch b'), { check: 'unverified' }),
    await land(await change('empty', 'true'), { check: noBad }),
  ]);
  expect(h.git('log', '-1', '--format=%an%n%B', output[0].commit)).toMatch(
    /^Test\nAdd a\n\nCairn-Run: r\nCairn-Change: \w+\nCairn-Check: test -e a$/,
  );
  expect(h.git('log', '-1', '--format=%B')).toContain('Cairn-Check: none (unverified)');
  expect([output.map(({ verified }) => verified), subjects(h)]).toEqual([
    [true, false, false],
    ['Add a', 'b'],
  ]);
});

test('no check must be asked for by name', async () => {
  const h = await createHarness();
  expect((await h.run(async () => land(await change('a', 'touch a'), {}))).error.hint).toContain("check: 'unverified'");
});

test.each([
  ['throws', () => exec`false`],
  ['gives an exit code', () => exec({ reject: false })`false`],
  ['gives false', () => false],
  ['has a part that became null', () => parallel([() => exec`true`, () => exec`false`])],
  ['has a settled failure', () => parallel([() => exec`false`], { settle: true })],
])('a check that %s lands nothing, and the error says where the change is', async (_how, check) => {
  const h = await createHarness();
  const { error } = await h.run(async () => land(await change('a', 'touch a'), { check }));
  expect([error.code, subjects(h), h.git('ls-tree', '--name-only', error.details.ref)]).toEqual([
    'CHECK_FAILED',
    [],
    'a',
  ]);
  expect(error.message).toContain(error.details.ref);
});

test.each([
  ['does not await its step', () => void exec`false`],
  ['awaits only its first step', async () => void [await exec`true`, exec`false`]],
  ['cannot have seen the files', () => true],
])('a check that %s lands nothing, and is no case for a repair', async (_how, check) => {
  const h = await createHarness();
  const { error } = await h.run(async () => land(await change('a', 'touch a'), { check, repair: true }));
  expect([error.code, subjects(h), h.turns]).toEqual(['INVALID_CHECK', [], []]);
});

test('a simulated check moves no branch, and a real agent is then asked', async () => {
  const h = await createHarness();
  const flow = async () => land(await change('a', 'touch a'), { check: () => agent('Is it right?') });
  expect([(await h.run(flow, { mock: true })).output.verified, subjects(h)]).toEqual([false, []]);
  const { output } = await h.run(flow, { agent: 'scripted' });
  expect([output.verified, subjects(h), h.turns.length]).toEqual([true, ['a'], 1]);
});

test('a simulation lands not even what real commands made and checked, and the real run then does', async () => {
  const h = await createHarness();
  const flow = () =>
    pipeline(
      ['a', 'b'],
      (name) => change(name, `touch ${name}`),
      (made) => land(made, { check: noBad }),
    );
  expect((await h.run(flow, { mock: true })).output).toMatchObject([{ verified: false }, { verified: false }]);
  expect([subjects(h), h.git('status', '--porcelain')]).toEqual([[], '']);
  expect((await h.run(flow, { agent: 'scripted' })).output).toMatchObject([{ verified: true }, { verified: true }]);
  expect(subjects(h).sort()).toEqual(['a', 'b']);
});

test.each([
  ['mends a file', () => sh('echo good > a')],
  ['removes a file', () => sh('rm a')],
  ['puts the file back afterwards', () => sh('echo good > a').then(() => sh('echo bad > a'))],
  ['writes from its own code', ({ path }) => writeFileSync(`${path}/a`, 'good')],
])('a check that %s has not checked what would land', async (_how, check) => {
  const h = await createHarness();
  const flow = async () => land(await change('a', 'echo bad > a'), { check });
  for (const { error } of [await h.run(flow), await h.run(flow)])
    expect(error).toMatchObject({ code: 'CHECK_FAILED', message: expect.stringContaining('The check changed a,') });
  expect(subjects(h)).toEqual([]);
});

test('a check may write new files, which do not land', async () => {
  const h = await createHarness();
  await h.run(async () => land(await change('a', 'touch a'), { check: () => sh('touch coverage') }));
  expect(h.git('ls-files')).toBe('a');
});

test.each([false, true])(
  'two changes that pass alone and fail together do not both land (batch: %s)',
  async (batch) => {
    const h = await createHarness();
    const summary = await h.run(async () => {
      const changes = await parallel(['first', 'a', 'b'].map((name) => () => change(name, `touch ${name}`)));
      const check = () => sh('! test -e a -a -e b');
      return pipeline(changes, (made) => land(made, { batch, check }));
    });
    expect([summary.status, subjects(h)]).toEqual(['partial', ['first', 'a']]);
  },
);

test('a batch is checked as one, and bisected to find what fails or conflicts', async () => {
  const h = await createHarness();
  const scripts = range(17).map(
    (n) => ({ 5: 'touch bad', 9: 'echo 9 > same', 10: 'echo 10 > same' })[n] ?? `touch f${n}`,
  );
  const summary = await h.run(async () => {
    const changes = await parallel(scripts.map((script, n) => () => change(`c${n}`, script)));
    return pipeline(changes, (made) => land(made, { batch: true, check: counted(h, 'test ! -e bad') }));
  });
  expect(summary.failures.map(({ error }) => error.code).sort()).toEqual(['CHECK_FAILED', 'CONFLICT']);
  expect([subjects(h).length, h.exists('bad'), h.read('same')]).toEqual([15, false, '9\n']);
  expect(checks(h)).toBeLessThanOrEqual(10);
});

test("in a batch, no change lands on the strength of another's check", async () => {
  const h = await createHarness();
  await h.run(async () => {
    const changes = await parallel(['a', 'b', 'c'].map((name) => () => change(name, `touch ${name}`)));
    return pipeline(changes, (made) => land(made, { batch: true, check: () => exec`test ${made.name} != c` }));
  });
  expect(subjects(h)).toEqual(['a', 'b']);
});

describe('on resume', () => {
  test("change A landed, and change B is broken: B's check runs, and B does not land", async () => {
    const h = await createHarness();
    const flow = (names) => async () => {
      for (const name of names) await land(await change(name, `touch ${name}`), { check: noBad });
    };
    await h.run(flow(['good']));
    expect((await h.run(flow(['good', 'bad']))).error.code).toBe('CHECK_FAILED');
    expect(subjects(h)).toEqual(['good']);
  });

  test('a failed landing is merged again onto the mended branch', async () => {
    const h = await createHarness({ files: { bad: '' } });
    const flow = async () => land(await change('a', 'touch a'), { check: noBad });
    await h.run(flow);
    h.git('rm', '--quiet', 'bad');
    h.git('commit', '-qm', 'Mend');
    expect([(await h.run(flow)).status, subjects(h)]).toEqual(['succeeded', ['Mend', 'a']]);
  });

  test('what has landed stays landed once, after an edit of the check or a revert', async () => {
    const h = await createHarness();
    const { output } = await h.run(async () => land(await change('a', 'touch a'), { check: noBad }));
    h.git('revert', '--no-edit', 'HEAD');
    expect((await h.run(async () => land(await change('a', 'touch a'), { check: () => false }))).output).toEqual(
      output,
    );
    expect(h.exists('a')).toBe(false);
  });

  test('a command after a landing sees it', async () => {
    const h = await createHarness();
    const flow = async () =>
      (await parallel([
        async () => land(await change('a', 'touch a'), { check: () => exec`test -e ${h.outside('mended')}` }),
      ])) && (await sh('echo *')).stdout;
    expect((await h.run(flow)).output).toBe('*');
    h.write(h.outside('mended'), '');
    expect((await h.run(flow)).output).toBe('a');
  });
});

test('a branch that moves during the check is merged and checked again', async () => {
  const h = await createHarness();
  const moveOnce = `test -e moved || { cd ${h.dir}; touch moved; git add moved; git commit -qm Moved; }`;
  await h.run(async () => land(await change('a', 'touch a'), { check: counted(h, moveOnce) }));
  expect([subjects(h), checks(h)]).toEqual([['Moved', 'a'], 2]);
});

test('it lands on a branch that is not checked out', async () => {
  const h = await createHarness();
  const flow = async () => land(await change('a', 'touch a'), { check: noBad, into: 'fixes' });
  expect((await h.run(flow)).error.code).toBe('UNKNOWN_BRANCH');
  h.git('branch', 'fixes');
  await h.run(flow);
  expect([subjects(h, 'fixes'), subjects(h), h.exists('a')]).toEqual([['a'], [], false]);
});

describe("the user's uncommitted work", () => {
  test('is neither committed nor touched', async () => {
    const h = await createHarness({ files: { edited: 'old', staged: 'old' } });
    for (const name of ['edited', 'staged', 'untracked']) h.write(name, 'mine');
    h.git('add', 'staged');
    const status = h.git('status', '--porcelain');
    await h.run(async () => land(await change('a', 'touch a'), { check: () => sh('test ! -e untracked') }));
    expect([h.git('show', '--name-only', '--format='), h.git('status', '--porcelain')]).toEqual(['a', status]);
  });

  test('does not land through a repair after it was put aside', async () => {
    const h = await withEditor();
    h.answer = (_turn, context) => h.edit({ prompt: 'append draft kept' }, context);
    h.write('draft', 'mine\n');
    const flow = async () => land(await change('a', 'echo theirs >> draft'), { check: noBad, repair: true });
    await h.run(flow);
    h.git('stash', '--include-untracked');
    expect([(await h.run(flow)).error?.hint, subjects(h)]).toEqual([expect.stringContaining('builds on'), []]);
  });

  test.each([
    ['an edit elsewhere in the file', 'f', 'mine\n2\n3\n4\n5\n'],
    ['an edit of the same lines', 'f', '1\n2\n3\n4\nmine\n'],
    ['an untracked file', 'new', 'mine\n'],
  ])('%s that is in the way stops the landing, which a resume finishes', async (_what, name, text) => {
    const h = await withEditor({ files: { f: '1\n2\n3\n4\n5\n' } });
    h.write(name, text);
    const flow = async () => land(await change('a', `echo theirs >> ${name}`), { check: noBad, repair: true });
    expect((await h.run(flow)).error).toMatchObject({
      code: 'WORK_IN_THE_WAY',
      message: expect.stringContaining(`work in ${name} is`),
    });
    expect([h.read(name), subjects(h), h.turns]).toEqual([text, [], []]);
    h.git('add', name);
    h.git('commit', '-qm', 'Mine');
    expect([(await h.run(flow)).status, h.read(name)]).toEqual(['succeeded', `${text}theirs\n`]);
  });
});

describe('repair', () => {
  const conflicting = (options) => async () => {
    const changes = await parallel(['one', 'two'].map((text) => () => change(text, `echo ${text} > f`)));
    for (const made of changes) await land(made, { check: noBad, ...options });
  };

  test('a conflict goes to an agent, until no marker is left', async () => {
    const h = await withEditor();
    h.answer = (_turn, context) => h.edit({ prompt: h.turns.length === 1 ? 'write other x' : 'write f both' }, context);
    expect((await h.run(conflicting({ repair: true }))).status).toBe('succeeded');
    expect([h.read('f'), subjects(h), h.turns.length]).toEqual(['both', ['one', 'two'], 2]);
  });

  test('a failed check goes to an agent with its output, and is checked again', async () => {
    const h = await withEditor();
    h.answer = (_turn, context) => h.edit({ prompt: 'write good x' }, context);
    await h.run(async () => land(await change('a', 'touch a'), { check: () => exec`cat good`, repair: true }));
    expect([h.turns[0].prompt, h.git('show', '--name-only', '--format=')]).toEqual([
      expect.stringContaining('good: No such file'),
      'a\ngood',
    ]);
  });

  test('its rounds are bounded', async () => {
    const h = await createHarness();
    expect((await h.run(conflicting({ repair: { rounds: 3 } }))).error.code).toBe('CONFLICT');
    expect([h.turns.length, h.read('f')]).toEqual([3, 'one\n']);
  });
});

describe('a gate', () => {
  test('shows the diff and the check, holds up no other change, and its yes outlasts a moving head', async () => {
    const h = await createHarness();
    const { waits } = await h.run(() =>
      pipeline(
        ['a', 'b', 'c'],
        (name) => change(name, `echo text-${name} > ${name}`),
        (made) => land(made, { check: () => sh('echo passed *'), approve: true }),
      ),
    );
    expect(waits.find(({ label }) => label === 'Land a on main').proposal).toMatchObject({
      diff: expect.stringContaining('+text-a'),
      check: expect.stringContaining('(exit 0)\npassed a'),
    });
    await h.sdk.reject('r', { step: 'Land c on main', wait: true });
    expect((await h.sdk.approve('r', { all: true, wait: true })).status).toBe('partial');
    expect(subjects(h).sort()).toEqual(['a', 'b']);
  });

  test('is void once a repair has made the change another', async () => {
    const h = await withEditor();
    h.answer = (_turn, context) => h.edit({ prompt: 'write f both' }, context);
    await h.run(async () => land(await change('a', 'echo a > f'), { check: noBad, approve: true, repair: true }));
    h.write('f', 'mine');
    h.git('add', 'f');
    h.git('commit', '-qm', 'Mine');
    expect((await h.sdk.approve('r', { wait: true })).waits).toMatchObject([
      { proposal: { diff: expect.stringContaining('+both') } },
    ]);
    expect(subjects(h)).toEqual(['Mine']);
  });

  test('on a change by itself asks again when the change differs', async () => {
    const h = await createHarness();
    const flow = (text) => async () => approve('review', { change: await change('a', `echo ${text} > f`) });
    await h.run(flow('one'));
    await h.sdk.approve('r', { wait: true });
    expect((await h.run(flow('two'))).waits).toMatchObject([{ proposal: { diff: expect.stringContaining('+two') } }]);
  });

  test('on a change shows its diff, whatever fields the proposal has', async () => {
    const h = await createHarness();
    const proposal = { diff: 'Only a comment changes.' };
    const { waits } = await h.run(async () =>
      approve('review', { change: await change('a', 'echo one > f'), proposal }),
    );
    expect(waits).toMatchObject([{ proposal: { diff: expect.stringContaining('+one'), proposal } }]);
  });
});

test('repair rounds that are no number are refused, since they would have no bound', async () => {
  const h = await createHarness();
  const change = { name: 'a', base: '0'.repeat(40), commit: '1'.repeat(40), branch: 'main' };
  const { error } = await h.run(() => land(change, { check: 'unverified', repair: { rounds: 'two' } }));
  expect(error.message).toContain('repair.rounds must be a whole number');
});
