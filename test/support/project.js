import { execFileSync, spawn } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import which from 'which';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(REPOSITORY, 'dist/cli.js');

/** The only programs that a test can find, so that it never starts an agent CLI of this machine. */
const PROGRAMS =
  'git sh bash perl ps cat echo printf sleep true false env wc touch rm mv cp mkdir grep head setsid sort test'.split(
    ' ',
  );

/** A temporary project with its own HOME and PATH, removed when the test ends. It is a git repository unless told not. */
export function createProject(
  files = {},
  { git: isRepository = true, env: extraEnv = {}, cleanUp = onTestFinished } = {},
) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'cairn-')));
  const [dir, home, bin] = ['project', 'home', 'bin'].map((name) => join(base, name));
  for (const folder of [dir, home, bin]) mkdirSync(folder);
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const name of PROGRAMS) {
    const path = which.sync(name, { nothrow: true });
    if (path) symlinkSync(path, join(bin, name));
  }
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  const children = new Set();

  const project = {
    dir,
    home,
    bin,
    env: { PATH: bin, HOME: home, USER: 'tester', ...extraEnv },
    path: (name) => join(project.dir, name),
    /** A path beside the project, for what must not count as a change to its files. */
    outside: (name) => join(base, name),
    exists: (name) => existsSync(resolveIn(name)),
    read: (name) => readFileSync(resolveIn(name), 'utf8'),
    lines: (name) => (project.exists(name) ? project.read(name).split('\n').filter(Boolean) : []),
    write(name, content, options) {
      mkdirSync(dirname(resolveIn(name)), { recursive: true });
      writeFileSync(
        resolveIn(name),
        typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
        options,
      );
    },
    edit: (name, from, to) => project.write(name, project.read(name).replace(from, to)),
    git: (...args) =>
      execFileSync('git', args, { cwd: project.dir, env: project.env, encoding: 'utf8', stdio: 'pipe' }).trimEnd(),

    /** Starts a program. Its `done` gives `{ exitCode, signal, stdout, stderr, json }`. */
    spawn(command, args, { env, cwd = project.dir, input } = {}) {
      const child = spawn(command, args, { cwd, env: { ...project.env, ...env } });
      children.add(child);
      child.output = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr'])
        child[name].setEncoding('utf8').on('data', (text) => (child.output[name] += text));
      child.stdin.on('error', () => {}).end(input);
      child.done = new Promise((resolve) => {
        child.on('close', (exitCode, signal) => {
          const result = { ...child.output, exitCode, signal };
          resolve(Object.defineProperty(result, 'json', { get: () => JSON.parse(result.stdout) }));
        });
      });
      return child;
    },
    /** Starts `cairn`. A last argument that is an object holds the options of `spawn`. */
    start(...args) {
      const options = typeof args.at(-1) === 'object' ? args.pop() : {};
      return project.spawn(process.execPath, [CLI, ...args], options);
    },
    cairn: (...args) => project.start(...args).done,
    json: async (...args) => (await project.cairn(...args, '--json')).json,
  };
  const resolveIn = (name) => (name.startsWith('/') ? name : project.path(name));

  for (const [name, content] of Object.entries(files)) project.write(name, content);
  if (isRepository) {
    project.git('init', '--quiet');
    project.git('add', '--all');
    project.git('commit', '--quiet', '--allow-empty', '--message', 'Start');
  }
  cleanUp(async () => {
    for (const child of children) child.kill('SIGKILL');
    await Promise.all([...children].map(({ done }) => done));
    rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  });
  return project;
}

/** Polls until `check` gives something truthy, and gives that. */
export function until(check) {
  return vi.waitUntil(check, { timeout: 40_000, interval: 10 });
}

export function isAlive(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}
