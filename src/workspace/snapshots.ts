import { cpSync, mkdirSync, mkdtempSync, fstatSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { git, type GitOptions, withoutLocation } from './git.ts';
import { editedSubmodules, embeddedRepositories, nestedRepositories, openUp } from './nested.ts';

export interface SnapshotSetup {
  dir: string;
  env: GitOptions['env'];
  /** Keeps the snapshots out of the user's repository. Without it they go there, and commits can be made of them. */
  objectDir?: string;
  scratchDir: string;
  /** The folder will be removed, so what a snapshot leaves out of it is lost. */
  isTemporary?: boolean;
}

/** Takes the git tree of a folder as it stands, untracked files included, without touching the user's index. */
export class Snapshots {
  readonly #setup: SnapshotSetup;
  #repository: Promise<GitOptions | undefined> | undefined;
  #tree: string | null = null;
  #nested: string[] | undefined;
  #userIndex = '';
  #refs = { head: '', branches: '' };
  #copied: string | undefined;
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

  /** Turns the last snapshot, `from`, into `to`, unless a file that differs was edited since. Then writes `receipt`. */
  async advance(from: string, to: string, receipt: string): Promise<void> {
    const args = ['read-tree', '-m', '-u', '--no-recurse-submodules', `--index-output=${receipt}`, from, to];
    await git(args, { ...(await this.#repository)!, locks: true });
  }

  /** From now on, takes the submodules with a file written after `since` as plain folders. Says if there are any. */
  async takeInSubmodules(since: number): Promise<boolean> {
    await this.takeOrThrow();
    const repository = (await this.#repository)!;
    const edited = await editedSubmodules(repository, since);
    if (edited.length > 0) await openUp(repository, edited);
    this.#nested = undefined;
    return edited.length > 0;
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
    if (!repository) return '';
    return looseHead(this.#refs) ?? (await git(['rev-parse', '--verify', 'HEAD'], repository)).stdout;
  }

  async #write(opened: string[] = []): Promise<string | null> {
    const repository = await (this.#repository ??= this.#find());
    if (!repository) return null;
    const { isTemporary } = this.#setup;
    if (isTemporary || this.#copied === undefined) this.#copyIndex(repository);
    const settings = ['-c', 'core.safecrlf=false', '-c', 'core.splitIndex=false', '-c', 'core.looseCompression=1'];
    // Inside a nested repository `git add` runs `git status`, under a config that a confined step may have written.
    const nested = (this.#nested ??= await nestedRepositories(repository));
    const excluded = [...nested, ...ownLogs(repository.cwd)].map((path) => `:(exclude,literal)${path}`);
    const flags = ['--all', '--verbose', '--ignore-errors', ...(isTemporary ? ['--sparse'] : [])];
    const add = [...settings, 'add', ...flags, '--', '.', ...excluded];
    this.#nested = undefined;
    const { stdout: added, exitCode } = await git(add, { ...repository, accept: [0, 1] });
    const mayHoldMore = isTemporary && (exitCode === 1 || nested.length > 0 || /\/'$/m.test(added));
    const more = mayHoldMore ? (await embeddedRepositories(repository)).filter((path) => !opened.includes(path)) : [];
    if (more.length > 0) return openUp(repository, more).then(() => this.#write([...opened, ...more]));
    if (nested.length > 0)
      await git(['update-index', '--remove', '--', ...nested], { ...repository, accept: [0, 128] });
    const unchanged = added === '' && nested.length === 0 && this.#tree;
    [this.#tree, this.#nested] = await Promise.all([
      unchanged || git(['write-tree'], repository).then(({ stdout }) => stdout),
      added === '' ? nested : nestedRepositories(repository),
    ]);
    return this.#tree;
  }

  /**
   * A copy spares hashing every file, and tells what `git add --force` and `git rm --cached` have done. Git needs its
   * time to tell which entries it may trust.
   */
  #copyIndex({ env }: GitOptions): void {
    const found = statSync(this.#userIndex, { throwIfNoEntry: false });
    const stamp = `${found?.ino} ${found?.size} ${found?.ctimeMs}`;
    if (stamp === this.#copied) return;
    if (found) cpSync(this.#userIndex, env.GIT_INDEX_FILE!, { preserveTimestamps: true });
    [this.#copied, this.#tree, this.#nested] = [stamp, null, undefined];
  }

  async #find(): Promise<GitOptions | undefined> {
    const { dir, objectDir, scratchDir } = this.#setup;
    const env = withoutLocation(this.#setup.env);
    const here = { cwd: dir, env, accept: [0, 1, 128] };
    const asked = ['index', 'objects', 'HEAD', 'refs/heads'].flatMap((name) => ['--git-path', name]);
    const paths = await git(['rev-parse', '--show-cdup', ...asked], here);
    const [up = '', userIndex = '', userObjects = '', head = '', branches = ''] = paths.stdout.split('\n');
    if (paths.exitCode !== 0) return undefined;
    // Git sees no change inside a folder that it ignores.
    if (up !== '' && (await git(['check-ignore', '--quiet', '--no-index', dir], here)).exitCode === 0) return undefined;

    for (const folder of [objectDir ?? scratchDir, scratchDir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const index = join(mkdtempSync(join(scratchDir, 'git-')), 'index');
    this.#userIndex = resolve(dir, userIndex);
    this.#refs = { head: resolve(dir, head), branches: resolve(dir, branches) };
    const alternates = JSON.stringify(resolve(dir, userObjects));
    const objects = objectDir && { GIT_OBJECT_DIRECTORY: objectDir, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates };
    return { cwd: resolve(dir, up), env: { ...env, ...objects, GIT_INDEX_FILE: index } };
  }
}

/** Spares a process before and after each step. A branch that is packed, unborn or in a reftable is left to git. */
function looseHead({ head, branches }: { head: string; branches: string }): string | undefined {
  try {
    const text = readFileSync(head, 'utf8');
    const branch = /^ref: refs\/heads\/(.+)/.exec(text)?.[1];
    return /^[\da-f]{40,64}$/m.exec(branch ? readFileSync(join(branches, branch), 'utf8') : text)?.[0];
  } catch {
    return undefined;
  }
}

/** With `cairn run ... > run.log`, Cairn's own progress would pass for the edits of whichever step is running. */
export function ownLogs(top: string): string[] {
  const files = [1, 2]
    .filter((fd) => process.platform === 'linux' && fstatSync(fd).isFile())
    .map((fd) => readlinkSync(`/proc/self/fd/${fd}`));
  return files.filter((file) => file.startsWith(`${top}/`)).map((file) => relative(top, file));
}
