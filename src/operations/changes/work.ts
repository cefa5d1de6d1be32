import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { History } from '../../core/history.ts';
import { didYouMean } from '../../core/suggest.ts';
import { currentSteps } from '../../reports/step-view.ts';
import { FORK_FOLDER, forkPaths } from '../../steps/worktree/fork.ts';
import type { Change } from '../../steps/worktree/index.ts';
import { Checkout, partsOf } from '../../workspace/checkout.ts';
import { FORK_BRANCHES, landedCommit } from '../../workspace/merge.ts';
import { Repository } from '../../workspace/repository.ts';
import { RunRefs } from '../../workspace/run-refs.ts';
import type { Store } from '../context.ts';
import { findRun, type Found, observe } from '../find.ts';

/** The changes of a run, or the one of that name, each with its diff. */
export async function showChanges(reference: string, wanted: string | undefined, store: Store) {
  const found = await findRun(store, reference);
  const history = observe(found);
  const all = [...changesOf(found, history), ...(await forkChange(found, history, store))];
  const changes = all.filter(({ name }) => wanted === undefined || name === wanted);
  if (wanted !== undefined && changes.length === 0) {
    const names = all.map(({ name }) => name);
    throw new CairnError('UNKNOWN_STEP', `Run ${found.run.id} has no change "${wanted}".`, {
      hint: `${didYouMean(wanted, names)}\`cairn diff ${found.run.id}\` shows them all.`,
    });
  }
  if (changes.length === 0) return [];
  const repository = await repositoryOf(history, store);
  const shown = [];
  for (const change of changes) {
    const landed = await landedCommit(repository, branchesOf(history), change.commit);
    shown.push({
      ...change,
      landedAs: landed?.commit ?? null,
      diff: await repository.diff(change.base, change.commit),
    });
  }
  return shown;
}

/** All that a fork has done so far, which this puts on a ref. */
export async function forkChange(
  { journal, run }: Found,
  history: History,
  store: Store,
): Promise<Omit<Change, 'value'>[]> {
  const { fork } = history;
  const runDir = journal.dirOf(run);
  if (!fork) return [];
  const { top, marker } = forkPaths(runDir, fork);
  if (!existsSync(marker) || !existsSync(top)) return [];
  const repository = await repositoryOf(history, store);
  const checkout = new Checkout(repository, top, join(runDir, 'scratch'));
  await checkout.repair();
  const state = await checkout.capture();
  const { base, branch } = fork;
  const files = await repository.changedPaths(base, partsOf(state).tree);
  if (files.length === 0) return [];
  const refs = new RunRefs(repository, run);
  const commit = await refs.keep(FORK_FOLDER, state, `Fork ${run.id} of ${fork.run}`);
  return [{ name: FORK_FOLDER, commit, files, base, ref: refs.change(FORK_FOLDER), branch }];
}

/** Where a run's changes can have landed. What a fork lands is nothing to any other run. */
export function branchesOf({ fork }: History): string[] {
  return [
    `--exclude=${FORK_BRANCHES}*`,
    '--branches',
    ...(fork ? ['--ignore-missing', `refs/heads/${fork.branch}`] : []),
  ];
}

function changesOf({ journal }: Found, history: History): Omit<Change, 'value'>[] {
  const steps = currentSteps(history).filter(({ info, result }) => info.kind === 'change' && result && !result.error);
  return steps.map(({ result }): Change => JSON.parse(journal.value(result!.seq)!)).filter(({ ref }) => ref !== null);
}

export function repositoryOf({ options }: History, { root, env }: Store): Promise<Repository> {
  return Repository.find(resolve(root, options.cwd ?? '.'), env);
}
