import { CairnError } from '../../core/errors.ts';
import type { Branch } from '../../engine/branch.ts';
import type { Pass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import { toState } from '../../workspace/checkout.ts';
import {
  advance,
  checkoutOf,
  landedCommit,
  merge,
  UNVERIFIED,
  uncommittedAmong,
  withConflictMarkers,
} from '../../workspace/merge.ts';
import { type Repository, UNCOMMITTED } from '../../workspace/repository.ts';
import { homeOf } from '../worktree/home.ts';
import { projectOf, type Start } from '../worktree/run.ts';

/** A change on its way to a branch. A repair gives it another `base` and `commit`, and it keeps its `id`. */
export interface Parcel {
  id: string;
  name: string;
  base: string;
  commit: string;
  message: string;
  /** Files that a repair was to free of conflict markers. */
  conflicted: string[];
}

/** What became of each parcel when they were laid, in order, on a branch's head. */
export interface Merged {
  key: string;
  head: string;
  parts: Part[];
  /** All that merged, as a worktree would start from it. */
  start: Start;
}

type Part =
  | { outcome: 'merged'; tree: string }
  /** The branch has it already, or it adds nothing. */
  | { outcome: 'present'; commit: string; verified: boolean }
  | { outcome: 'conflict'; paths: string[]; start: Start }
  | { outcome: 'blocked'; paths: string[] }
  /** It met another of its batch, and must try again alone. */
  | { outcome: 'later' };

export function mergeStep(branch: Branch, into: string, parcels: Parcel[]): Promise<Merged> {
  return perform(branch, {
    kind: 'merge',
    identity: [into, parcels.map(({ base, commit }) => [base, commit])],
    title: `merge ${namesOf(parcels)}`,
    options: {},
    // An edited check must not be run on, and perhaps fail, what has landed long since.
    isStale: (since) => since.source,
    async run(): Promise<Omit<Merged, 'key'>> {
      const { repository, refs } = await homeOf(branch.pass);
      const target = targetOf(branch.pass, into);
      const head = await headOf(repository, target);
      const startOn = async (tree: string): Promise<Start> => {
        const base = toState(await repository.scaffold(tree, [head], `Merged onto ${into}`), tree);
        await refs.pin(base, 'A merge');
        return { base, prefix: repository.prefix, branch: into };
      };
      let tree = (await repository.resolve(`${head}^{tree}`))!;
      const parts: Part[] = [];
      for (const parcel of parcels) {
        const part = await lay(repository, target, head, tree, parcel, startOn);
        const isAlone = parts.every(({ outcome }) => outcome !== 'merged');
        if (part.outcome === 'merged') ({ tree } = part);
        parts.push(isAlone || part.outcome === 'merged' ? part : { outcome: 'later' });
      }
      return { head, parts, start: await startOn(tree) };
    },
    read: (merged, { key }) => ({ ...(merged as Merged), key }),
  });
}

/** Gives each parcel's commit, or `null` if the branch has moved since the merge. A simulation moves no branch. */
export function moveStep(
  branch: Branch,
  into: string,
  head: string,
  landing: { parcel: Parcel; tree: string }[],
  { check, simulated }: { check: string | undefined; simulated: boolean },
) {
  const { pass } = branch;
  const parcels = landing.map(({ parcel }) => parcel);
  return perform<string[] | null>(branch, {
    kind: 'land',
    identity: [into, head, landing.map(({ parcel, tree }) => [parcel.id, tree]), simulated],
    simulated,
    title: `land ${namesOf(parcels)}`,
    request: { into, check },
    options: {},
    external: true,
    files: { workspace: projectOf(branch.setting.workspace), readOnly: false },
    async run() {
      const { repository } = await homeOf(pass);
      const commits: string[] = [];
      for (const [index, { parcel, tree }] of landing.entries()) {
        const later = landing.length - index - 1;
        const trailers = {
          'Cairn-Run': pass.run.id,
          'Cairn-Change': parcel.id,
          'Cairn-Check':
            check === undefined ? UNVERIFIED : check + (later > 0 ? ` (together with the next ${later})` : ''),
          ...(simulated && { 'Cairn-Simulated': 'true' }),
        };
        const footer = Object.entries(trailers).map(([name, value]) => `${name}: ${value}`);
        commits.push(
          await repository.commit(
            tree,
            [commits.at(-1) ?? head],
            pass.secrets.mask(`${parcel.message.trim()}\n\n${footer.join('\n')}\n`),
          ),
        );
      }
      if (simulated) pass.notice(`This is a simulation, so ${namesOf(parcels)} did not land on ${into}.`);
      if (simulated || pass.history.options.keepsBranches) return commits;
      // If a crash came just after the move, this finds the branch moved, and the next merge finds the parcels there.
      return (await repository.inTurn(() => advance(repository, targetOf(pass, into), head, commits.at(-1)!)))
        ? commits
        : null;
    },
  });
}

/** A fork is an experiment, and moves no branch but its own. */
export function targetOf({ history }: Pass, into: string): string {
  return history.fork?.branch ?? into;
}

async function lay(
  repository: Repository,
  into: string,
  head: string,
  onto: string,
  parcel: Parcel,
  startOn: (tree: string) => Promise<Start>,
): Promise<Part> {
  const [landed, merged] = await Promise.all([
    landedCommit(repository, [head], parcel.id),
    merge(repository, onto, parcel),
  ]);
  if (landed) return { outcome: 'present', ...landed };
  const { tree } = merged;
  const conflicts = [
    ...new Set([...merged.conflicts, ...(await withConflictMarkers(repository, tree, parcel.conflicted))]),
  ];
  if (tree === onto && conflicts.length === 0) return { outcome: 'present', commit: head, verified: false };
  if (conflicts.length === 0) return { outcome: 'merged', tree };

  // To resolve a conflict with the user's uncommitted work would be to commit that work.
  const blocked = await builtOnUncommitted(repository, into, parcel, conflicts);
  return blocked.length > 0
    ? { outcome: 'blocked', paths: blocked }
    : { outcome: 'conflict', paths: conflicts, start: await startOn(tree) };
}

async function builtOnUncommitted(
  repository: Repository,
  into: string,
  { base }: Parcel,
  paths: string[],
): Promise<string[]> {
  if ((await repository.read(['log', '-1', '--format=%s', base])) !== UNCOMMITTED) return [];
  const then = new Set(await repository.changedPaths(`${base}^`, base));
  const still = await uncommittedAmong(repository, (await checkoutOf(repository, into)) ?? repository.top, paths);
  // Work that was stashed or dropped is still in the conflict, though no longer in the checkout.
  const committed = new Set(await repository.changedPaths(`${base}^`, `refs/heads/${into}`));
  return paths.filter((path) => then.has(path) && (still.includes(path) || !committed.has(path)));
}

async function headOf(repository: Repository, branch: string): Promise<string> {
  const head = await repository.resolve(`refs/heads/${branch}^{commit}`);
  if (head) return head;
  throw new CairnError('UNKNOWN_BRANCH', `There is no branch "${branch}" to land on.`, {
    hint: 'Make it with `git branch NAME`, then resume the run.',
  });
}

function namesOf(parcels: Parcel[]): string {
  return parcels.map(({ name }) => name).join(', ');
}
