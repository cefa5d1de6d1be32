import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Pool } from '../../agents/warm/pool.ts';
import { Checkout, partsOf, type State } from '../../workspace/checkout.ts';
import { git } from '../../workspace/git.ts';
import { Repository } from '../../workspace/repository.ts';
import type { Files } from './protocol.ts';

/** A worker's own clone. */
export interface Clone {
  repository: Repository;
  gitDir: string;
  objectFormat: string;
}

/**
 * A worker's copy of one workspace, for one attempt at a time. It borrows the clone's objects and settings, and has
 * refs of its own: a step then sees no branch that may differ from the coordinator's, and none that another step made.
 */
export class Copy {
  /** Tells it from every other, since agents keep their sessions by machine and folder. */
  readonly id = randomUUID();
  readonly dir: string;
  readonly top: string;
  readonly repository: Repository;
  readonly pool = new Pool();
  readonly #checkout: Checkout;
  #state: State | undefined;
  #ignored: string[] = [];

  static async create(clone: Clone, dir: string, { state }: Files): Promise<Copy> {
    const { head } = partsOf(state);
    const { env } = clone.repository;
    const own = join(dir, 'repository');
    const gitDir = join(own, '.git');
    mkdirSync(own, { recursive: true, mode: 0o700 });
    await git(['init', '--quiet', '--template=', `--object-format=${clone.objectFormat}`], { cwd: own, env });
    writeFileSync(join(gitDir, 'objects/info/alternates'), `${join(clone.gitDir, 'objects')}\n`);
    writeFileSync(join(gitDir, 'HEAD'), `${head}\n`);
    appendFileSync(join(gitDir, 'config'), `[include]\n\tpath = ${JSON.stringify(join(clone.gitDir, 'config'))}\n`);
    const copy = new Copy(dir, await Repository.find(own, env));
    await copy.#checkout.create(head);
    return copy;
  }

  private constructor(dir: string, repository: Repository) {
    this.dir = dir;
    this.top = join(dir, 'files');
    this.repository = repository;
    this.#checkout = new Checkout(repository, this.top, join(dir, 'scratch'));
  }

  get objectDir(): string {
    return join(this.repository.top, '.git/objects');
  }

  async restore({ state, branch, prefix }: Files): Promise<void> {
    if (state !== this.#state) {
      await this.#checkout.restore(state);
      if (branch) await this.#checkout.attach(branch);
    }
    this.#state = undefined;
    mkdirSync(join(this.top, prefix), { recursive: true });
  }

  /** A file that was sent stays in the snapshot even if git ignores it here, or the coordinator would delete it. */
  async capture({ state: sent }: Files): Promise<State> {
    const state = await this.#checkout.capture();
    if (state === sent) return (this.#state = state);
    const trees = [partsOf(sent).tree, partsOf(state).tree];
    const gone = await this.#list('diff-tree', '-r', '-z', '--name-only', '--diff-filter=D', ...trees);
    const hidden = gone.filter((path) => isFileOrLink(join(this.top, path)));
    if (hidden.length === 0) return (this.#state = state);
    await this.repository.run(['update-index', '--add', '-z', '--stdin'], { cwd: this.top, stdin: hidden.join('\0') });
    return this.#checkout.capture();
  }

  /** The branches, tags and stashes that a step has made, or else the branch that it has left. */
  async strayRefs({ branch }: Files): Promise<string[]> {
    const args = ['for-each-ref', '--format=%(HEAD)%(refname)', 'refs/heads', 'refs/tags', 'refs/stash', 'refs/notes'];
    const refs = (await this.repository.read(args, { cwd: this.top })).split('\n').filter(Boolean);
    return refs.filter((ref) => ref !== `*refs/heads/${branch}`).map((ref) => ref.slice(1));
  }

  /** The ignored files and folders that have appeared since the last look. */
  async newlyIgnored(): Promise<string[]> {
    const known = new Set(this.#ignored);
    this.#ignored = await this.#list('ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory');
    return this.#ignored.filter((path) => !known.has(path));
  }

  async #list(...args: string[]): Promise<string[]> {
    const env = { ...this.repository.env, GIT_CEILING_DIRECTORIES: this.dir };
    return (await this.repository.read(args, { cwd: this.top, env })).split('\0').filter(Boolean);
  }
}

function isFileOrLink(path: string): boolean {
  return existsSync(path) && !lstatSync(path).isDirectory();
}
