import { cpSync, existsSync, mkdirSync, mkdtempSync, fstatSync, readlinkSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { git, type GitOptions, withoutLocation } from './git.ts';

export interface SnapshotSetup {
  dir: string;
  env: GitOptions['env'];
  /** Keeps the snapshots out of the user's repository. Without it they go there, and commits can be made of them. */
  objectDir?: string;
  scratchDir: string;
}

/** Takes the git tree of a folder as it stands, untracked files included, without touching the user's index. */
export class Snapshots {
  readonly #setup: SnapshotSetup;
  #repository: Promise<GitOptions | undefined> | undefined;
  #tree: string | null = null;
  #nested: string[] | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #nextHead: Promise<string> | undefined;
  #next: Promise<string | null> | undefined;

  constructor(setup: SnapshotSetup) {
    this.#setup = setup;
  }

  /** Gives `null` where git cannot tell. All who ask while one is being taken share the next. */
  take(): Promise<string | null> {
    return this.takeOrThrow().catch(() => null);
  }

  /** The same, as `head:tree`. Before the first commit the head is empty. */
  async state(): Promise<string | null> {
    // The steps of a fan-out ask together, and one git process answers them all.
    this.#nextHead ??= Promise.resolve().then(() => {
      this.#nextHead = undefined;
      return this.#head().catch(() => '');
    });
    const [tree, head] = await Promise.all([this.take(), this.#nextHead]);
    return tree && `${head}:${tree}`;
  }

  takeOrThrow(): Promise<string | null> {
    const next = (this.#next ??= this.#last.then(() => {
      this.#next = undefined;
      return this.#write();
    }));
    this.#last = next.catch(() => (this.#tree = null));
    return next;
  }

  /** Makes the folder's files those of `tree`. Ignored files stay. */
  async restore(tree: string): Promise<void> {
    if ((await this.takeOrThrow()) === tree) return;
    await git(['read-tree', '-u', '--reset', tree], (await this.#repository)!);
    this.#tree = tree;
    this.#nested = undefined;
  }

  async changedSince(state: string): Promise<string[]> {
    const tree = state.split(':').at(-1)!;
    const now = await this.take();
    if (now === null || now === tree) return [];
    const repository = { ...(await this.#repository)!, accept: [0, 128] };
    const { stdout } = await git(['diff-tree', '-r', '-z', '--name-only', tree, now], repository);
    return stdout.split('\0').filter(Boolean);
  }

  async #head(): Promise<string> {
    const repository = await (this.#repository ??= this.#find());
    return repository ? (await git(['rev-parse', '--verify', 'HEAD'], repository)).stdout : '';
  }

  async #write(): Promise<string | null> {
    const repository = await (this.#repository ??= this.#find());
    if (!repository) return null;
    const settings = ['-c', 'core.safecrlf=false', '-c', 'core.splitIndex=false', '-c', 'core.looseCompression=1'];
    // Inside a nested repository `git add` runs `git status`, under a config that a confined step may have written.
    const nested = (this.#nested ??= await nestedRepositories(repository));
    const excluded = [...nested, ...ownLogs(repository.cwd)].map((path) => `:(exclude,literal)${path}`);
    const add = [...settings, 'add', '--all', '--verbose', '--ignore-errors', '--', '.', ...excluded];
    this.#nested = undefined;
    const { stdout: added } = await git(add, { ...repository, accept: [0, 1] });
    if (added === '') this.#nested = nested;
    if (nested.length > 0)
      await git(['update-index', '--remove', '--', ...nested], { ...repository, accept: [0, 128] });
    if (added !== '' || nested.length > 0 || !this.#tree) this.#tree = (await git(['write-tree'], repository)).stdout;
    return this.#tree;
  }

  async #find(): Promise<GitOptions | undefined> {
    const { dir, objectDir, scratchDir } = this.#setup;
    const env = withoutLocation(this.#setup.env);
    const here = { cwd: dir, env, accept: [0, 1, 128] };
    const paths = await git(['rev-parse', '--show-cdup', '--git-path', 'index', '--git-path', 'objects'], here);
    const [up = '', userIndex = '', userObjects = ''] = paths.stdout.split('\n');
    if (paths.exitCode !== 0) return undefined;
    // Git sees no change inside a folder that it ignores.
    if (up !== '' && (await git(['check-ignore', '--quiet', '--no-index', dir], here)).exitCode === 0) return undefined;

    for (const folder of [objectDir ?? scratchDir, scratchDir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const index = join(mkdtempSync(join(scratchDir, 'git-')), 'index');
    // A copy spares hashing every file. Git needs its time to tell which entries it may trust.
    if (existsSync(resolve(dir, userIndex))) cpSync(resolve(dir, userIndex), index, { preserveTimestamps: true });
    const alternates = JSON.stringify(resolve(dir, userObjects));
    const objects = objectDir && { GIT_OBJECT_DIRECTORY: objectDir, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates };
    return { cwd: resolve(dir, up), env: { ...env, ...objects, GIT_INDEX_FILE: index } };
  }
}

async function nestedRepositories(repository: GitOptions): Promise<string[]> {
  const { stdout } = await git(['ls-files', '--stage', '-z'], repository);
  const paths = [...stdout.matchAll(/(?:^|\0)160000 [^\t]+\t([^\0]+)/g)].map(([, path]) => path!);
  // Such a name could not be left out by a pathspec.
  if (paths.some((path) => path.includes('\ufffd')))
    throw new Error('A nested repository has a name that is not UTF-8.');
  return paths;
}

/** With `cairn run ... > run.log`, Cairn's own progress would pass for the edits of whichever step is running. */
function ownLogs(top: string): string[] {
  const files = [1, 2]
    .filter((fd) => process.platform === 'linux' && fstatSync(fd).isFile())
    .map((fd) => readlinkSync(`/proc/self/fd/${fd}`));
  return files.filter((file) => file.startsWith(`${top}/`)).map((file) => relative(top, file));
}
