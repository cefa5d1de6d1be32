import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { CairnError, hasCode } from '../core/errors.ts';
import { digest } from '../core/key.ts';
import { mutex } from '../core/mutex.ts';
import { git, type GitOptions, withoutLocation } from './git.ts';

const CAIRN = {
  GIT_AUTHOR_NAME: 'Cairn',
  GIT_AUTHOR_EMAIL: 'cairn@localhost',
  GIT_COMMITTER_NAME: 'Cairn',
  GIT_COMMITTER_EMAIL: 'cairn@localhost',
};
const FIXED_DATE = { GIT_AUTHOR_DATE: '1000000000 +0000', GIT_COMMITTER_DATE: '1000000000 +0000' };

/** The message of a commit that holds a checkout's uncommitted work. */
export const UNCOMMITTED = 'Uncommitted work';

/** The git repository of a project. */
export class Repository {
  /** The top of its checkout, and the way from there down to the folder that it was found from. */
  readonly top: string;
  readonly prefix: string;
  readonly env: GitOptions['env'];
  /** For work that must not meet other such work of this process half way. */
  readonly inTurn = mutex();
  #identity: Promise<object> | undefined;

  static async find(dir: string, givenEnv: GitOptions['env']): Promise<Repository> {
    const env = withoutLocation(givenEnv);
    const found = await git(['rev-parse', '--show-cdup', '--show-prefix', '--verify', 'HEAD'], { cwd: dir, env }).catch(
      (error: unknown) => {
        if (!hasCode(error, 'GIT_FAILED')) throw error;
        throw new CairnError('NO_REPOSITORY', `Worktrees need a git repository with a commit, and ${dir} is in none.`, {
          hint: 'Make one with `git init && git add --all && git commit -m Start`.',
        });
      },
    );
    const [up = '', prefix = ''] = found.stdout.split('\n');
    return new Repository(resolve(dir, up), prefix, env);
  }

  private constructor(top: string, prefix: string, env: GitOptions['env']) {
    this.top = top;
    this.prefix = prefix;
    this.env = env;
  }

  run(args: string[], options: Partial<GitOptions> = {}) {
    return git(args, { cwd: this.top, env: this.env, ...options });
  }

  async read(args: string[], options?: Partial<GitOptions>): Promise<string> {
    return (await this.run(args, options)).stdout;
  }

  /** `undefined` if there is no such thing. */
  async resolve(revision: string): Promise<string | undefined> {
    return (
      (await this.read(['rev-parse', '--quiet', '--verify', '--end-of-options', revision], { accept: [0, 1] })) ||
      undefined
    );
  }

  async isInIgnoredFolder(): Promise<boolean> {
    if (this.prefix === '') return false;
    const args = ['check-ignore', '--quiet', `./${this.prefix.slice(0, -1)}`];
    return (await this.run(args, { accept: [0, 1] })).exitCode === 0;
  }

  async changedPaths(from: string, to: string, ...filters: string[]): Promise<string[]> {
    return (await this.read(['diff-tree', '-r', '-z', '--name-only', '--no-renames', ...filters, from, to]))
      .split('\0')
      .filter(Boolean);
  }

  /** `objectDir` holds snapshots that were kept outside the repository. */
  diff(from: string, to: string, objectDir?: string): Promise<string> {
    const flags = ['-r', '--stat', '--patch', '--find-renames', '--no-color'];
    const env = { ...this.env, ...alsoReading(objectDir) };
    return this.read(['-c', 'core.quotePath=false', 'diff-tree', ...flags, from, to], { env });
  }

  /** A commit for people to see, by the user if git knows who that is. */
  async commit(tree: string, parents: string[], message: string): Promise<string> {
    this.#identity ??= this.run(['var', 'GIT_COMMITTER_IDENT'], { accept: [0, 128] }).then(({ exitCode }) =>
      exitCode === 0 ? {} : CAIRN,
    );
    return this.#commitTree(tree, parents, message, await this.#identity);
  }

  /** A commit for Cairn's own use. The same content always gives the same one. */
  scaffold(tree: string, parents: string[], message: string): Promise<string> {
    return this.#commitTree(tree, parents, message, { ...CAIRN, ...FIXED_DATE });
  }

  /** Gives a commit of a snapshot that was kept in `objectDir`, outside the repository, and copies its files in. */
  async adopt(state: string, objectDir: string): Promise<string> {
    const [head = '', tree = ''] = state.split(':');
    const outside = alsoReading(objectDir);
    const commit = await this.#commitTree(tree, [head], 'A fork', { ...CAIRN, ...FIXED_DATE, ...outside });
    const packs = await this.read(['rev-parse', '--git-path', 'objects/pack/pack']);
    const stdin = `${commit}\n^${head}\n`;
    await this.run(['pack-objects', '--quiet', '--revs', packs], { stdin, env: { ...this.env, ...outside } });
    return commit;
  }

  async setRef(ref: string, commit: string): Promise<void> {
    await this.run(['update-ref', ref, commit], { locks: true });
  }

  #commitTree(tree: string, parents: string[], stdin: string, identity: object): Promise<string> {
    return this.read(['commit-tree', tree, ...parents.flatMap((parent) => ['-p', parent])], {
      stdin,
      env: { ...this.env, ...identity },
    });
  }
}

/** Any text as one part of a ref or a path. What had to be changed gets a digest, so that two texts never meet. */
export function toSlug(text: string): string {
  const slug = text
    .toLowerCase()
    .replace(/[^a-z\d_]+/g, '-')
    .replace(/^-|-$/g, '')
    .slice(0, 50);
  return slug === text ? slug : `${slug || 'x'}-${digest(text).slice(0, 6)}`;
}

function alsoReading(objectDir: string | undefined) {
  return objectDir && existsSync(objectDir) ? { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objectDir) } : {};
}
