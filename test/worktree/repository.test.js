import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exec, land, openCairn, workflow, worktree } from '../../src/index.ts';
import { advance } from '../../src/workspace/merge.ts';
import { Repository } from '../../src/workspace/repository.ts';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';

const sh = (script) => exec`sh -c ${script}`;
const landing = (options) => async () =>
  land(await worktree('a', () => sh('touch a')), { check: () => exec`true`, ...options });

async function filesAfter(h, ...scripts) {
  const { output, error } = await h.run(() =>
    worktree('a', async () => {
      for (const script of scripts) await sh(script);
    }),
  );
  return error ?? output.files;
}

test.each(['rebase', 'merge'])('a %s in progress holds a landing back until it is over', async (command) => {
  const h = await createHarness({ files: { f: '' } });
  h.git('branch', 'other');
  for (const branch of ['other', 'main']) {
    h.git('switch', '--quiet', branch);
    h.write('f', branch);
    h.git('commit', '-qam', branch);
  }
  expect(() => h.git(command, 'other')).toThrow(/./);
  const flow = landing({ into: 'main' });
  expect((await h.run(flow)).error).toMatchObject({
    code: 'WORK_IN_THE_WAY',
    message: expect.stringContaining(`A ${command} `),
  });
  h.git(command, '--abort');
  expect([(await h.run(flow)).status, h.git('ls-files'), h.read('f')]).toEqual(['succeeded', 'a\nf', 'main']);
});

test('it lands in a checkout whose git folder lies elsewhere', async () => {
  const h = await createHarness();
  h.git('init', '--quiet', '--separate-git-dir', h.outside('git'));
  expect([(await h.run(landing())).status, h.exists('a')]).toEqual(['succeeded', true]);
});

test('of landings that race for a branch, the losers leave nothing in the checkout', async () => {
  const h = await createHarness();
  const start = h.git('rev-parse', 'HEAD');
  const commits = ['a', 'b', 'c', 'd'].map((name) => {
    h.write(name, name);
    h.git('add', name);
    const commit = h.git('commit-tree', h.git('write-tree'), '-p', start, '-m', name);
    h.git('rm', '-qf', name);
    return commit;
  });
  const repository = await Repository.find(h.dir, h.env);
  const moved = await Promise.all(commits.map((commit) => advance(repository, 'main', start, commit)));
  expect([moved.filter(Boolean), h.git('status', '--porcelain')]).toEqual([[true], '']);
});

test('the files of a repository that a step made are in the change', async () => {
  const h = await createHarness();
  const commit = 'git add x && git -c user.name=A -c user.email=a@b commit -qm x';
  const made = (name, then) => `git init -q ${name} && (cd ${name} && touch x && ${then})`;
  const scripts = [made('born', commit), made('staged', `${commit} && git -C .. add staged`), made('un/born', 'true')];
  expect(await filesAfter(h, ...scripts, 'git init -q empty')).toEqual(['born/x', 'staged/x', 'un/born/x']);
});

test('so is a file outside a sparse checkout', async () => {
  const h = await createHarness({ files: { 'in/a': '', 'out/a': '' } });
  h.git('sparse-checkout', 'set', 'in');
  expect(await filesAfter(h, 'mkdir -p out && touch out/b')).toEqual(['out/b']);
});

test('so is what a later step tracks or untracks against the ignore rules', async () => {
  const h = await createHarness({ files: { log: '' } });
  const ignore = 'echo log > .gitignore && echo built >> .gitignore';
  const track = 'git rm -q --cached log && touch built && git add --force built';
  expect(await filesAfter(h, ignore, track)).toEqual(['.gitignore', 'built', 'log']);
});

test('edits in a submodule are kept on a ref, and a set-up that only checks it out leaves none', async () => {
  const h = await createHarness({ files: { f: 'old' } });
  h.git('clone', '--quiet', '.', 'lib');
  h.write('.gitmodules', '[submodule "lib"]\npath = lib\nurl = ./\n');
  h.git('add', '--no-warn-embedded-repo', '.');
  h.git('commit', '-qm', 'Add lib');
  // What `git submodule update` does, which needs programs that tests do not have.
  const setup = 'git clone -q --separate-git-dir "$(git rev-parse --absolute-git-dir)/lib" "$CAIRN_PROJECT/lib" lib';
  const { output } = await h.run(async () => [
    (await worktree('reads', () => sh('cp lib/f copy'), { setup })).files,
    (await worktree('edits', () => sh('sleep 0.05; echo new > lib/f'), { setup })).files,
  ]);
  expect([output, h.notices()]).toEqual([[['copy'], []], [expect.stringContaining('in a submodule')]]);
  expect(h.git('show', `${/refs\S+-left/.exec(h.notices()[0])[0]}:lib/f`)).toBe('new');
});

test('a run can start in an empty folder, and is refused in one that git ignores', async () => {
  const project = createProject({ '.gitignore': 'scratch/' });
  const runIn = async (folder) => {
    mkdirSync(project.path(folder));
    const cairn = await openCairn({ cwd: project.path(folder), env: project.env });
    return cairn.run(workflow({ name: 'test' }, landing())).finally(() => cairn.close());
  };
  expect([(await runIn('new')).status, project.exists('new/a')]).toEqual(['succeeded', true]);
  expect((await runIn('scratch')).error.code).toBe('NO_REPOSITORY');
});
