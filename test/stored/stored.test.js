// What a release has stored opens, whole, in every later one. `make.js` wrote the fixtures.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { FORMAT_VERSION } from '../../src/journal/migrations.ts';
import { createProject, REPOSITORY } from '../support/project.js';

const FIXTURES = join(REPOSITORY, 'test/stored/fixtures');
const formats = readdirSync(FIXTURES).filter((name) => name.startsWith('format-'));
const said = (prompt) => `${prompt}: done, naïvely 😀`;
const OUTPUT = {
  explained: [said('Explain cairn'), said('Explain stone')],
  votes: [7, 7],
  length: 62,
  caught: 'COMMAND_FAILED',
  verified: true,
};

test('the present format has fixtures', () => expect(formats).toContain(`format-${FORMAT_VERSION}`));

describe.each(formats)('%s', (format) => {
  const fixture = (name) => join(FIXTURES, format, name);

  function unpack() {
    const project = createProject({}, { git: false });
    execFileSync('tar', ['-xzf', fixture('project.tar.gz'), '--no-same-owner', '-C', project.dir]);
    return { ...project, calls: () => project.lines(join(project.home, 'calls')) };
  }

  test('a store shows all that it held, and its finished run resumes with no new work', async () => {
    const { json, cairn, calls } = unpack();
    const statuses = Object.fromEntries((await json('status')).map(({ runId, status }) => [runId, status]));
    expect(statuses).toEqual({ done: 'succeeded', waiting: 'waiting', packaged: 'waiting', killed: 'interrupted' });
    expect((await cairn('audit', 'done')).stdout).toContain('Looks right');
    expect(await json('board', 'read', '--kind', 'memory', '--search', 'measure')).toHaveLength(3);
    expect(await json('schedule', 'list')).toMatchObject([{ id: 'nightly', when: '0 3 * * * (UTC)' }]);
    expect(await json('token', 'list')).toMatchObject([{ name: 'reader' }]);
    expect(await json('resume', 'done')).toMatchObject({ output: { ...OUTPUT, colour: 'green' }, counts: { ran: 0 } });
    expect(calls()).toEqual([]);
  });

  test('its waiting runs take their answers, and repeat no call', async () => {
    const { json, read, calls } = unpack();
    const [{ hash }] = (await json('status', 'waiting')).waits;
    const { output } = await json('approve', 'waiting', '--hash', hash, '--wait');
    expect([output, read('waiting.txt')]).toEqual([{ ...OUTPUT, colour: 'red' }, 'written\n']);
    expect(await json('approve', 'packaged', '--wait')).toMatchObject({ output: said('Greet everyone') });
    expect(calls()).toEqual([]);
  });

  test('its killed run goes on in its worktree, and asks about its `once` step', async () => {
    const { json, read, calls } = unpack();
    expect((await json('resume', 'killed', '--auto-confirm-all')).waits).toMatchObject([{ kind: 'reconcile' }]);
    await json('reconcile', 'killed', '--retry', '--wait');
    expect(await json('answer', 'killed', 'red', '--wait')).toMatchObject({ output: OUTPUT });
    expect([calls(), read('killed.txt')]).toEqual([['Release'], 'written\n']);
  });

  test('a snapshot replays, and still notices a change', async () => {
    const { cairn, write, edit, calls } = unpack();
    write('evals/job.snapshot.json', readFileSync(fixture('job.snapshot.json')));
    expect(await cairn('eval', 'gate', 'job')).toMatchObject({ exitCode: 0 });
    edit('job.mjs', "'Vote'", "'Choose'");
    expect(await cairn('eval', 'gate', 'job')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('Choose'),
    });
    expect(calls()).toEqual([]);
  });

  test('a package installs and runs', async () => {
    const project = createProject({ 'greet.tgz': readFileSync(fixture('package.tar.gz')) });
    expect(await project.cairn('pull', './greet.tgz')).toMatchObject({ exitCode: 0 });
    const flags = ['--agent', 'command:cat', '--confirm', 'review', '--who', 'you'];
    expect(await project.json('run', '@example/greet', ...flags)).toMatchObject({ output: 'Greet you' });
  });

  test('they hold no path of the machine that made them', () => {
    const archives = ['project.tar.gz', 'package.tar.gz'].map((name) => gunzipSync(readFileSync(fixture(name))));
    const text = [...archives, readFileSync(fixture('job.snapshot.json'))].join('');
    expect(text.match(/(?<![\w.}-])\/(?:tmp|home|root|work|usr|opt|Users)\/.{0,40}/g)).toBeNull();
  });
});
