import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Repository } from './repository.ts';
import { Snapshots } from './snapshots.ts';

/** All that a checkout holds, as `head:tree`: the commit that it stands on, and its files as they are. */
export type State = string;

export function toState(head: string, tree: string): State {
  return `${head}:${tree}`;
}

export function partsOf(state: State): { head: string; tree: string } {
  const [head = '', tree = ''] = state.split(':');
  return { head, tree };
}

/** A folder of a repository: the user's own, or a worktree that Cairn makes and removes. */
export class Checkout {
  readonly dir: string;
  readonly #repository: Repository;
  readonly #scratchDir: string;
  #snapshots: Snapshots | undefined;

  constructor(repository: Repository, dir: string, scratchDir: string) {
    this.#repository = repository;
    this.dir = dir;
    this.#scratchDir = scratchDir;
  }

  async capture(): Promise<State> {
    const [head, tree] = await Promise.all([this.#git(['rev-parse', 'HEAD']), this.#files().takeOrThrow()]);
    return toState(head, tree!);
  }

  /** For a last look: if a submodule has a file written after `since`, a state that holds its files as plain ones. */
  async captureSubmodules(since = 0): Promise<State | undefined> {
    const isEdited = existsSync(join(this.dir, '.gitmodules')) && (await this.#files().takeInSubmodules(since));
    return isEdited ? this.capture() : undefined;
  }

  /** Its own commits are in place, and the rest of its work is uncommitted, as it was. */
  async restore(state: State): Promise<void> {
    const { head, tree } = partsOf(state);
    await this.#git(['update-ref', '--no-deref', 'HEAD', head], true);
    await this.#git(['reset', '--quiet', '--mixed'], true);
    await this.#files().restore(tree);
  }

  /** Changes only the files that differ between the tree just captured and `to`. It finishes even if Cairn dies. */
  advance(from: string, to: string, receipt: string): Promise<void> {
    return this.#files().advance(from, to, receipt);
  }

  /** As if the commits in between had been made here. What is staged in other files stays so. */
  async moveHead(from: string, to: string): Promise<void> {
    const stdin = (await this.#repository.changedPaths(from, to)).join('\0');
    const reset = ['--literal-pathspecs', 'reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', to];
    if (stdin) await this.#repository.run(reset, { cwd: this.dir, env: this.#env(), locks: true, stdin });
    await this.#git(['update-ref', '-m', 'cairn: from a worker', 'HEAD', to, from], true);
  }

  /** Makes it anew as a worktree on a detached HEAD, which needs no branch and no entry in the git config. */
  async create(commit: string): Promise<void> {
    await this.remove();
    mkdirSync(dirname(this.dir), { recursive: true, mode: 0o700 });
    // The lock keeps anyone's `git worktree prune` off it. The slow part, the files, needs no turn.
    const add = [
      'worktree',
      'add',
      '--quiet',
      '--force',
      '--force',
      '--detach',
      '--no-checkout',
      '--lock',
      this.dir,
      commit,
    ];
    await this.#repository.inTurn(() => this.#repository.run(add, { locks: true }));
    await this.#git(['read-tree', '-u', '--reset', '--no-recurse-submodules', 'HEAD']);
  }

  /** Puts it on a new branch, where it stands. */
  async attach(branch: string): Promise<void> {
    await this.#git(['update-ref', `refs/heads/${branch}`, 'HEAD'], true);
    await this.#git(['symbolic-ref', 'HEAD', `refs/heads/${branch}`], true);
  }

  /** Takes it up after a crash, perhaps in a project that has moved. */
  async reopen(): Promise<void> {
    await this.repair();
    // Its steps were killed, and no other git works here.
    for (const lock of ['index.lock', 'HEAD.lock']) rmSync(join(this.#adminDir(), lock), { force: true });
  }

  async repair(): Promise<void> {
    await this.#repository.inTurn(() => this.#repository.run(['worktree', 'repair', this.dir], { locks: true }));
  }

  /** Never prunes: that would take with it any worktree whose folder is out of sight for a moment. */
  async remove(): Promise<void> {
    if (!existsSync(this.dir)) return;
    this.#snapshots = undefined;
    await this.#repository.run(['worktree', 'remove', '--force', '--force', this.dir], {
      locks: true,
      accept: [0, 128],
    });
    rmSync(this.dir, { recursive: true, force: true });
  }

  #adminDir(): string {
    return resolve(
      this.dir,
      readFileSync(join(this.dir, '.git'), 'utf8')
        .replace(/^gitdir: /, '')
        .trim(),
    );
  }

  #files(): Snapshots {
    const isTemporary = this.dir !== this.#repository.top;
    return (this.#snapshots ??= new Snapshots({
      dir: this.dir,
      env: this.#env(),
      scratchDir: this.#scratchDir,
      isTemporary,
    }));
  }

  #git(args: string[], locks = false): Promise<string> {
    return this.#repository.read(args, { cwd: this.dir, env: this.#env(), locks });
  }

  /** If a step deletes the `.git` file, git must fail, and not find the user's checkout further up. */
  #env(): Repository['env'] {
    return { ...this.#repository.env, GIT_CEILING_DIRECTORIES: dirname(this.dir) };
  }
}
