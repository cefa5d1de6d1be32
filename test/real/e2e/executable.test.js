import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import which from 'which';
import { writeRelease } from '../../../scripts/release/folder.mjs';
import { addressOf, GATED } from '../../server/support.js';
import { createProject, isAlive, REPOSITORY, until } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel } from '../harness/model.js';

const base = mkdtempSync(join(tmpdir(), 'cairn-executable-'));
const CAIRN = join(base, 'a bin/cairn');
const XDG_DATA_HOME = join(base, 'some data');

beforeAll(async () => {
  const release = join(base, 'release');
  const { installer } = await writeRelease(release);
  execFileSync('sh', [installer, release, '--dir', join(base, 'a bin')], {
    env: { PATH: process.env.PATH, XDG_DATA_HOME },
  });
});

afterAll(() => rmSync(base, { recursive: true, force: true }));

/** A project whose `cairn` is the executable, and whose PATH has no Node. */
function withoutNode(files, env = { XDG_DATA_HOME }) {
  const project = createProject(files);
  Object.assign(project.env, env);
  rmSync(join(project.bin, 'node'));
  expect(which.sync('node', { path: project.env.PATH, nothrow: true })).toBeNull();
  project.start = (...args) => project.spawn(CAIRN, args);
  return project;
}

describe('with no Node on the PATH', () => {
  test.each(['ts', 'yaml'])('the %s template runs, and a resume reads it from the journal', async (format) => {
    const { cairn, json } = withoutNode({ 'src/a.js': '' });
    await cairn('init', 'review', '--format', format);
    const { status, counts } = await json('run', 'review', '--mock');
    expect([status, counts.ran > 0]).toEqual(['succeeded', true]);
    expect((await json('resume', 'last')).counts).toEqual({ ran: 0, reused: counts.ran, failed: 0 });
  });

  test('a built-in runs, and the skill installs', async () => {
    const project = withoutNode();
    const summary = await project.json('run', 'research-synthesis', '--question', 'Why?', '--mock');
    expect(summary.status).toBe('succeeded');
    await project.cairn('skill', 'install', '--agent', 'claude');
    expect(project.read('.claude/skills/cairn/SKILL.md')).toContain('name: cairn');
  });

  test('a workflow gets its arguments, stdin, PATH and umask as they were given, and a whole Node', async () => {
    const project = withoutNode({
      'probe.ts': `import { exec, workflow } from 'cairnflow';
import { z } from 'zod';
export default workflow({ name: 'probe', input: z.object({ flag: z.string(), piped: z.string() }) }, async (input) => {
  const sum: string = (await exec\`\${process.execPath} --print 2+3\`).stdout;
  return { ...input, sum, path: process.env.PATH, umask: process.umask() };
});`,
    });
    const args = ['run', 'probe.ts', '--input', '-', '--flag', '$HOME "*"', '--json'];
    const { json } = await project.spawn(CAIRN, args, { input: '{"piped":"yes"}' }).done;
    expect(json.output).toEqual({
      flag: '$HOME "*"',
      piped: 'yes',
      sum: '5',
      path: project.bin,
      umask: process.umask(),
    });
  });

  test('a detached run reaches its gate, and goes on in the background after the yes', async () => {
    const project = withoutNode({ 'gated.yaml': `${GATED}  - { id: ship, run: touch shipped }\n` });
    await project.cairn('run', 'gated.yaml', '--detach');
    expect(await project.cairn('wait', 'last')).toMatchObject({ exitCode: 4 });
    await project.cairn('approve', 'last');
    expect((await project.json('wait', 'last')).status).toBe('succeeded');
    expect(project.exists('shipped')).toBe(true);
  });

  test('a SIGKILL reaches Cairn itself, and the watchdog ends its step', async () => {
    const project = withoutNode({
      'slow.yaml': 'name: slow\nsteps:\n  - { id: nap, run: echo $$ > pid; sleep 600 }\n',
    });
    const running = project.start('run', 'slow.yaml');
    const pid = await until(() => project.lines('pid')[0]);
    running.kill('SIGKILL');
    await until(() => !isAlive(pid));
    expect((await project.json('status', 'last')).status).toBe('interrupted');
  });

  test('an MCP client starts a run', async () => {
    const project = withoutNode({ 'gated.yaml': GATED });
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(
      new StdioClientTransport({ command: CAIRN, args: ['mcp'], cwd: project.dir, env: project.env }),
    );
    onTestFinished(() => client.close());
    await client.callTool({ name: 'plan', arguments: { workflow: 'gated.yaml', id: 'by-mcp' } });
    expect((await project.json('wait', 'by-mcp')).waits).toMatchObject([{ kind: 'gate' }]);
  });

  test('the server gives the API and the dashboard', async () => {
    const project = withoutNode({ 'gated.yaml': GATED });
    await project.cairn('run', 'gated.yaml', '--id', 'served');
    const { api } = await addressOf(project.start('serve', '--port', '0'));
    expect((await api('/runs/served')).json.status).toBe('waiting');
    const assets = (await api('/ui/')).text.match(/\/ui\/assets\/[\w.-]+/g);
    expect(assets).toContain('/ui/assets/main.js');
    for (const asset of assets) expect((await api(asset)).status, asset).toBe(200);
  });

  test("claude, in the sandbox, writes to the board, and Cairn's hook checks its commands", async () => {
    const calls = [
      { tool: 'mcp__board__board_write', input: { kind: 'fact', text: 'Seen' } },
      clis.claude.shell('touch forbidden'),
    ];
    const model = await startModel(({ toolResults }) => calls[toolResults.length] ?? 'Noted.');
    const project = withoutNode({
      'listed.json': { extends: 'workspace-write', execute: { mode: 'allowlist', allow: ['true'] } },
      'scout.yaml': `name: scout
roles:
  scout: { sandbox: ./listed.json, boardTools: true, board: { write: [fact] } }
steps:
  - { id: look, role: scout, agent: Look around }
`,
    });
    const env = clis.claude.env(model.url);
    symlinkSync(join(REPOSITORY, 'test/real/node_modules/.bin/claude'), join(project.bin, 'claude'));
    symlinkSync('/usr/bin/bwrap', join(project.bin, 'bwrap'));
    project.env = { ...env, PATH: project.bin, XDG_DATA_HOME };
    expect(await project.json('run', 'scout.yaml', '--agent', 'claude')).toMatchObject({ status: 'succeeded' });
    expect(await project.json('board', 'read')).toMatchObject([{ text: 'Seen', author: 'scout' }]);
    expect(model.requests.at(-1).toolResults[1]).toContain('Cairn denies running');
    expect(project.exists('forbidden')).toBe(false);
  });
});

describe('the first start', () => {
  const homeOf = (project) => join(project.home, '.local/share/cairn');

  test('of three at once, with an empty PATH, leaves one private copy', async () => {
    // A relative folder could be one that a cloned repository has filled.
    const project = withoutNode({}, { XDG_DATA_HOME: 'data' });
    project.env.PATH = '';
    const results = await Promise.all([1, 2, 3].map(() => project.cairn('status', '--json')));
    expect(results).toMatchObject([1, 2, 3].map(() => ({ exitCode: 0, stdout: '[]\n', stderr: '' })));
    const [release, ...others] = readdirSync(homeOf(project));
    expect([others, readdirSync(join(homeOf(project), release))]).toEqual([[], ['LICENSE.node', 'bin', 'cairnflow']]);
    expect(statSync(join(homeOf(project), release)).mode & 0o777).toBe(0o700);
  });

  test('of a file that is cut short says so, and leaves nothing', async () => {
    const project = withoutNode({}, {});
    project.write('short', readFileSync(CAIRN).subarray(0, 1_000_000), { mode: 0o755 });
    const { exitCode, stderr } = await project.spawn(project.path('short'), ['status']).done;
    expect([exitCode, readdirSync(homeOf(project))]).toEqual([1, []]);
    expect(stderr).toContain('install Cairn again');
  });

  test("refuses another user's folder", async ({ skip }) => {
    const project = withoutNode({}, {});
    mkdirSync(homeOf(project), { recursive: true });
    try {
      chownSync(homeOf(project), 12_345, 12_345);
    } catch {
      skip('Only the real root can give a folder away.');
    }
    expect(await project.cairn('status')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('another user'),
    });
    expect(readdirSync(homeOf(project))).toEqual([]);
  });
});
