import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agent, approve, exec, parallel, step, worktree } from '../../src/index.ts';
import { createHarness, hang, range, withEditor } from '../support/harness.js';
import { createProject, until } from '../support/project.js';

const sh = (script) => exec`sh -c ${script}`;
const worktreesOf = (h) => h.git('worktree', 'list').split('\n').length - 1;
const fileIn = (h, { commit }, path) => h.git('show', `${commit}:${path}`);

test('it starts from the files as they are, and its change is its own work alone', async () => {
  const h = await createHarness({ files: { a: 'committed', gone: 'x', '.gitignore': 'build\n' } });
  h.write('a', 'uncommitted');
  h.write('untracked', 'mine');
  const status = h.git('status', '--porcelain');
  const { output } = await h.run(() =>
    worktree(
      'Fix é/..',
      async () => (await sh('cat a untracked | cat - > new; rm gone; touch build; echo done')).stdout,
    ),
  );
  expect(output).toMatchObject({ name: 'Fix é/..', value: 'done', files: ['gone', 'new'], branch: 'main' });
  expect([h.git('rev-parse', output.ref), fileIn(h, output, 'new')]).toEqual([output.commit, 'uncommittedmine']);
  expect([h.git('status', '--porcelain'), h.git('branch', '--format=%(refname)'), worktreesOf(h)]).toEqual([
    status,
    'refs/heads/main',
    0,
  ]);
  expect(await h.sdk.diff('r')).toMatchObject([{ landedAs: null, diff: expect.stringContaining('+uncommittedmine') }]);
});

test('one that changes nothing leaves no ref, and one inside another starts from its files', async () => {
  const h = await createHarness();
  const { output } = await h.run(() =>
    worktree(
      'outer',
      async () => (await sh('echo 1 > f')) && worktree('inner', async () => (await exec`cat f`).stdout),
    ),
  );
  expect(output).toMatchObject({ files: ['f'], value: { value: '1', files: [], ref: null } });
});

test('outside git it says what it needs', async () => {
  const h = await createHarness({ git: false });
  expect((await h.run(() => worktree('w', () => 1))).error).toMatchObject({
    code: 'NO_REPOSITORY',
    hint: expect.stringContaining('git init'),
  });
});

test('a set-up command runs in each, and may leave only what git ignores', async () => {
  const h = await createHarness({
    files: { '.gitignore': 'deps\n' },
    config: { worktreeSetup: 'echo "$CAIRN_PROJECT" > deps' },
  });
  expect((await h.run(() => worktree('w', () => exec`cat deps`))).output).toMatchObject({
    value: { stdout: h.dir },
    files: [],
  });
  const untidy = await h.run(() => worktree('w', () => exec`true`, { setup: 'touch lock' }), { id: 'other' });
  expect(untidy.error).toMatchObject({ code: 'SETUP_FAILED', message: expect.stringContaining('changed lock') });
});

test('an agent with isolation gives its answer, and its edits are kept', async () => {
  const h = await withEditor();
  expect((await h.run(() => agent('write f 1', { isolation: 'worktree', label: 'edit' }))).output).toBe('1');
  expect([h.exists('f'), (await h.sdk.diff('r', { change: 'edit' }))[0].files]).toEqual([false, ['f']]);
});

test('a write to the project by its absolute path is flagged', async () => {
  const h = await createHarness();
  await h.run(() => worktree('w', () => exec`touch ${h.path('stray')}`));
  expect(h.notices()).toEqual([expect.stringContaining('stray changed in the project')]);
});

describe('replay', () => {
  test('a finished one does not run again when a sibling failed, and its ref survives', async () => {
    const h = await createHarness();
    const flow = () =>
      parallel([
        () => worktree('good', () => sh(`echo x >> ${h.outside('counter')}; touch f`)),
        () => worktree('bad', () => exec`test -e ${h.outside('mended')}`),
      ]);
    const [change] = (await h.run(flow)).output;
    h.write(h.outside('mended'), '');
    expect(await h.run(flow)).toMatchObject({ status: 'succeeded', output: [change, {}] });
    expect([h.lines(h.outside('counter')), h.git('rev-parse', change.ref)]).toEqual([['x'], change.commit]);
  });

  test('it holds the same files, on the same base, at each point', async () => {
    const h = await withEditor({ files: { f: 'base' } });
    const flow = (last) => () =>
      worktree('w', async ({ path }) => {
        const seen = [readFileSync(join(path, 'f'), 'utf8')];
        await agent('write f agent');
        seen.push(readFileSync(join(path, 'f'), 'utf8'));
        await step('write', () => writeFileSync(join(path, 'g'), 'step'));
        writeFileSync(join(path, 'h'), 'code');
        return [...seen, (await sh(last)).stdout];
      });
    const base = h.git('rev-parse', 'HEAD');
    await h.run(flow('true'));
    h.write('f', 'moved on');
    h.git('commit', '-qam', 'Move on');
    h.git('gc', '--quiet', '--prune=now');
    const { output } = await h.run(flow('cat f g h; git rev-parse HEAD'));
    expect(output).toMatchObject({ value: ['base', 'agent', `agentstepcode${base}`], files: ['f', 'g', 'h'] });
    expect([h.turns.length, worktreesOf(h)]).toEqual([1, 0]);
  });

  test('an edited step starts where its old version did, and what that undoes runs again', async () => {
    const h = await withEditor();
    const flow = (text) => () =>
      worktree('w', async () => [
        await agent('append f one'),
        await agent(`append f ${text}`),
        await agent('append f three'),
      ]);
    await h.run(flow('old'));
    h.takePrompts();
    expect(fileIn(h, (await h.run(flow('new'))).output, 'f')).toBe('one\nnew\nthree');
    expect(h.takePrompts()).toEqual(['append f new', 'append f three']);
  });

  test('a failed one is kept on a ref, and its failed step starts clean', async () => {
    const h = await withEditor();
    const flow = () => worktree('w', async () => [await agent('append f one'), await agent('append f two')]);
    h.answer = (turn, context) => (h.edit(turn, context) === 'two' ? Promise.reject(new Error('down')) : 'ok');
    await h.run(flow);
    expect(fileIn(h, (await h.sdk.diff('r'))[0], 'f')).toBe('one\ntwo');
    h.answer = h.edit;
    expect(fileIn(h, (await h.run(flow)).output, 'f')).toBe('one\ntwo');
  });

  test("a gate on its files lasts, and covers a person's edit that it showed", async () => {
    const h = await withEditor();
    const flow = () => worktree('w', async () => [await agent('write f one'), await approve('ok', { files: ['f'] })]);
    const [path] = Object.keys((await h.run(flow)).waits[0].files);
    h.write(path, 'edited');
    await expect(h.sdk.approve('r')).rejects.toMatchObject({ code: 'STALE_DECISION' });
    await h.sdk.wait('r');
    expect(fileIn(h, (await h.sdk.approve('r', { wait: true })).output, 'f')).toBe('edited');
    expect((await h.run(flow)).counts.ran).toBe(0);
  });
});

describe('after a crash', () => {
  /** An agent that has made a commit, an edit and an untracked file, and was then cut off. */
  async function cutOff(fn) {
    const h = await createHarness({ files: { edited: 'old' } });
    h.answer = (_turn, context) => {
      h.cwd = context.cwd;
      writeFileSync(join(h.cwd, 'committed'), 'x');
      h.git('-C', h.cwd, 'add', 'committed');
      h.git('-C', h.cwd, 'commit', '-qm', 'Its own commit');
      for (const name of ['edited', 'untracked']) writeFileSync(join(h.cwd, name), 'new');
      return hang(context);
    };
    h.flow = () => worktree('w', fn);
    const first = h.run(h.flow);
    await until(() => h.cwd);
    await h.reopen();
    await first;
    h.answer = (_turn, { cwd }) => cwd;
    return h;
  }

  test.each([() => agent('work'), (_exposed) => agent('work')])(
    '%s goes on in the same worktree, and a no-op loses nothing',
    async (fn) => {
      const h = await cutOff(fn);
      const { output } = await h.run(h.flow);
      expect(output).toMatchObject({ value: h.cwd, files: ['committed', 'edited', 'untracked'] });
      expect(h.git('log', '--format=%s', output.ref)).toContain('Its own commit');
    },
  );

  test('an edited step starts without what the old one left', async () => {
    const h = await cutOff(() => agent('work'));
    expect((await h.run(() => worktree('w', () => agent('other work')))).output.files).toEqual([]);
  });

  test('gc removes the worktree and keeps its work', async () => {
    const h = await cutOff(() => agent('work'));
    const { keptRefs } = await h.sdk.gc('r');
    expect(h.git('ls-tree', '--name-only', keptRefs[0])).toBe('committed\nedited\nuntracked');
    expect([existsSync(h.cwd), worktreesOf(h)]).toEqual([false, 0]);
  });

  test('a worktree that is out of sight survives a sibling and a prune', async () => {
    const h = await cutOff(() => agent('work'));
    renameSync(h.cwd, h.outside('hidden'));
    await h.run(() => worktree('sibling', () => exec`touch f`), { id: 'other' });
    h.git('worktree', 'prune');
    renameSync(h.outside('hidden'), h.cwd);
    expect((await h.run(h.flow)).output.files).toHaveLength(3);
  });

  test('the project can move meanwhile', async () => {
    const project = createProject({
      'flow.mjs': `import { exec, worktree } from 'cairnflow';
      export default () => worktree('w', () => exec\`sh -c 'test -e f || { touch f "$HOME/begun"; sleep 600; }'\`);`,
    });
    const first = project.start('run', 'flow.mjs');
    await until(() => project.exists(join(project.home, 'begun')));
    first.kill('SIGKILL');
    await first.done;
    cpSync(project.dir, project.outside('moved'), { recursive: true });
    rmSync(project.dir, { recursive: true });
    project.dir = project.outside('moved');
    expect((await project.json('resume', 'last')).output.files).toEqual(['f']);
  });
});

test('two processes make 32 worktrees off a tracking branch, and leave no strays', async () => {
  const project = createProject({
    'flow.mjs': `import { exec, pipeline, worktree } from 'cairnflow';
    export default () => pipeline(${JSON.stringify(range(16))}, (n) => worktree('w' + n, () => exec\`touch f\${n}\`));`,
  });
  project.git('switch', '--quiet', '--create', 'feature', '--track', 'main');
  const config = project.read('.git/config');
  const summaries = await Promise.all(range(2).map(() => project.json('run', 'flow.mjs', '--concurrency', '16')));
  expect(summaries).toMatchObject(
    range(2).map(() => ({ failures: [], output: range(16).map((n) => ({ files: [`f${n}`] })) })),
  );
  expect([
    worktreesOf(project),
    project.git('branch', '--format=%(refname:short)'),
    project.read('.git/config'),
  ]).toEqual([0, 'feature\nmain', config]);
});
