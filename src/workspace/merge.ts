import { readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { CairnError, hasCode } from '../core/errors.ts';
import { withLock } from './lock.ts';
import type { Repository } from './repository.ts';

export interface Patch {
  base: string;
  commit: string;
}

export const UNVERIFIED = 'none (unverified)';
export const FORK_BRANCHES = 'cairn/fork/';
/** Git gets this far only once it knows that no uncommitted work is in the way. */
const WHILE_WRITING =
  /unable to (?:write|create) (?:file|symlink)|cannot create directory|write new.index|index\.lock' write/;

/** The commit within `revisions` whose trailer says that it landed `change`. */
export async function landedCommit(repository: Repository, revisions: string[], change: string) {
  const format = '--format=%H %(trailers:key=Cairn-Check,valueonly)';
  const found = await repository.read([
    'log',
    '-1',
    '--no-show-signature',
    format,
    `--grep=^Cairn-Change: ${change}$`,
    ...revisions,
    `^${change}`,
  ]);
  return found ? { commit: found.split(' ')[0]!, verified: !found.includes(UNVERIFIED) } : undefined;
}

/** Lays what `patch` changed, and nothing that its base held, on `onto`. Conflicts stay in the tree as markers. */
export async function merge(
  repository: Repository,
  onto: string,
  { base, commit }: Patch,
): Promise<{ tree: string; conflicts: string[] }> {
  // Two children of `base` have it as their merge base, which git before 2.40 cannot be told directly.
  const [ours, theirs] = await Promise.all([
    repository.scaffold(`${onto}^{tree}`, [base], 'ours'),
    repository.scaffold(`${commit}^{tree}`, [base], 'theirs'),
  ]);
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs];
  const { stdout, exitCode } = await repository.run(args, { accept: [0, 1, 129] });
  if (exitCode === 129)
    throw new CairnError('GIT_FAILED', 'Landing needs git 2.38 or later.', { hint: 'Upgrade git.' });
  const [tree = '', ...paths] = stdout.split('\0').filter(Boolean);
  return { tree, conflicts: exitCode === 1 && paths.length === 0 ? ['.'] : paths };
}

export async function withConflictMarkers(repository: Repository, tree: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const found = await repository.read(
    ['--literal-pathspecs', 'grep', '-l', '-z', '-E', '^(<{7}|>{7}) [0-9a-f]{40}', tree, '--', ...paths],
    { accept: [0, 1] },
  );
  return found
    .split('\0')
    .filter(Boolean)
    .map((entry) => entry.slice(tree.length + 1));
}

/** The folder in which `branch` is checked out, if it is. */
export async function checkoutOf(repository: Repository, branch: string): Promise<string | undefined> {
  // The list has the wrong folder for a checkout whose git folder lies elsewhere.
  if ((await repository.read(['branch', '--show-current'])) === branch) return repository.top;
  const listing = await repository.read(['worktree', 'list', '--porcelain', '-z'], { locks: true });
  const entry = listing.split('\0\0').find((fields) => fields.split('\0').includes(`branch refs/heads/${branch}`));
  return entry?.split('\0')[0]!.slice('worktree '.length);
}

/** Those of `paths` that have uncommitted work in a checkout. */
export async function uncommittedAmong(repository: Repository, cwd: string, paths: string[]): Promise<string[]> {
  const dirty = new Set(await uncommittedIn(repository, cwd));
  return paths.filter((path) => dirty.has(path));
}

export async function uncommittedIn(repository: Repository, cwd: string): Promise<string[]> {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'];
  const status = await repository.read(['--no-optional-locks', 'status', ...flags], { cwd });
  return status.split('\0').flatMap((entry) => entry.slice(3) || []);
}

/** Moves a branch forward, with the files of its checkout. Gives `false` if it no longer stands at `from`. */
export async function advance(repository: Repository, branch: string, from: string, to: string): Promise<boolean> {
  const gitDir = resolve(repository.top, await repository.read(['rev-parse', '--git-common-dir']));
  // Git writes the files before it claims the branch, so the loser of a race would leave its own in the checkout.
  return withLock(join(gitDir, 'cairn-landing'), async () => {
    if (isBeingRebased(gitDir, branch)) throw unfinished(`A rebase of ${branch}`);
    return move(repository, branch, from, to);
  });
}

async function move(repository: Repository, branch: string, from: string, to: string): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const [cwd, head] = await Promise.all([checkoutOf(repository, branch), repository.resolve(ref)]);
  if (head !== from) return false;
  // Git itself refuses to overwrite uncommitted, untracked or ignored files.
  const fastForward = [
    'merge',
    '--quiet',
    '--ff-only',
    '--no-autostash',
    '--no-overwrite-ignore',
    '--no-verify-signatures',
    to,
  ];
  try {
    await repository.run(cwd ? fastForward : ['update-ref', '-m', 'cairn: land', ref, to, from], {
      cwd: cwd ?? repository.top,
      locks: true,
    });
    return true;
  } catch (error) {
    const said = String((Object(error).cause ?? error).details?.stderr);
    if (cwd && WHILE_WRITING.test(said)) await takeBack(repository, cwd, from, to);
    if (!hasCode(error, 'GIT_FAILED')) throw error;
    if ((await repository.resolve(ref)) !== from) return false;
    if (/unmerged files|not concluded your/.test(said)) throw unfinished(`A merge in ${cwd}`);
    const paths = [...said.matchAll(/^\t(.+)$/gm)].map(([, path]) => path!);
    throw paths.length > 0 ? inTheWay(paths) : error;
  }
}

/** A merge that stops half way leaves files that would pass for the user's work. Its index is still that of `from`. */
async function takeBack(repository: Repository, cwd: string, from: string, to: string): Promise<void> {
  // Git has not touched a file whose change the user had staged already.
  const unstaged = await repository.read(['diff-index', '--cached', '-z', '--name-only', to], { cwd });
  const touched = new Set(unstaged.split('\0'));
  const changed = async (filter: string) =>
    (await repository.changedPaths(from, to, `--diff-filter=${filter}`)).filter((path) => touched.has(path));
  // The new files go first, to make room.
  for (const path of await changed('A')) rmSync(join(cwd, path), { force: true });
  const stdin = (await changed('a')).join('\0');
  await repository.run(['checkout-index', '--force', '-z', '--stdin'], { cwd, stdin });
}

/** Such a branch is checked out nowhere, and `git rebase --abort` would drop whatever had landed on it. */
function isBeingRebased(gitDir: string, branch: string): boolean {
  return globSync(['rebase-*/head-name', 'worktrees/*/rebase-*/head-name'], { cwd: gitDir, absolute: true }).some(
    (file) => readFileSync(file, 'utf8').trim() === `refs/heads/${branch}`,
  );
}

function unfinished(what: string): CairnError {
  return new CairnError('WORK_IN_THE_WAY', `${what} is in progress, and was left as it is.`, {
    hint: 'Finish or abort it, then resume the run.',
  });
}

export function inTheWay(paths: string[], hint = 'Commit it or put it aside, then resume the run.'): CairnError {
  return new CairnError(
    'WORK_IN_THE_WAY',
    `Uncommitted work in ${paths.slice(0, 10).join(', ')} is in the way, and was left as it is.`,
    { hint },
  );
}
