import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { History } from '../core/history.ts';
import { didYouMean } from '../core/suggest.ts';
import { currentSteps } from '../reports/step-view.ts';
import { FORK_FOLDER, forkPaths } from '../steps/worktree/fork.ts';
import type { Change } from '../steps/worktree/index.ts';
import { Checkout, partsOf } from '../workspace/checkout.ts';
import { FORK_BRANCHES, landedCommit } from '../workspace/merge.ts';
import { Repository } from '../workspace/repository.ts';
import { RunRefs } from '../workspace/run-refs.ts';
import type { Store } from './context.ts';
import { findRun, type Found, observe, RUN_FIELD } from './find.ts';
import { operation } from './operation.ts';

export const diff = operation({
  summary: "Show the changes that a run's worktrees made, and where each is kept.",
  needs: 'read',
  fields: { run: RUN_FIELD, change: { type: 'string', description: "Only this one, by its worktree's name." } },
  positional: ['run', 'change'],
  required: ['run'],
  async handle({ run: reference, change: wanted }, { store }) {
    const found = await findRun(store, reference);
    const history = observe(found);
    const all = [...changesOf(found, history), ...(await forkChange(found, history, store))];
    const changes = all.filter(({ name }) => wanted === undefined || name === wanted);
    if (wanted !== undefined && changes.length === 0) {
      throw new CairnError('UNKNOWN_STEP', `Run ${found.run.id} has no change "${wanted}".`, {
        hint: `${didYouMean(
          wanted,
          all.map(({ name }) => name),
        )}\`cairn diff ${found.run.id}\` shows them all.`,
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
  },
});

/** Removes a run's worktrees, and the refs whose work has landed. Gives the refs that stay. */
export async function clearAway(found: Found, store: Store): Promise<string[]> {
  const runDir = found.journal.dirOf(found.run);
  const history = observe(found);
  const { fork, steps } = history;
  if (!fork && ![...steps.values()].some(({ info, lastSuccessSeq }) => info.kind === 'worktree' && lastSuccessSeq))
    return [];
  await forkChange(found, history, store);
  const repository = await repositoryOf(history, store);
  const refs = new RunRefs(repository, found.run);

  const folder = join(runDir, 'worktrees');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    if (!existsSync(join(folder, name, '.git'))) continue;
    const checkout = new Checkout(repository, join(folder, name), join(runDir, 'scratch'));
    await checkout.reopen();
    const left = (await checkout.captureSubmodules()) ?? (name !== FORK_FOLDER && (await checkout.capture()));
    if (left) await refs.keep(`${name}-left`, left, 'Left in a worktree');
    await checkout.remove();
  }

  const kept: string[] = [];
  for (const { ref, commit } of await refs.list()) {
    const isSpent =
      ref === refs.states
        ? history.status === 'succeeded'
        : await landedCommit(repository, branchesOf(history), commit);
    if (isSpent) await repository.run(['update-ref', '-d', ref], { locks: true });
    else kept.push(ref);
  }
  const branch = fork && `refs/heads/${fork.branch}`;
  const head = branch && (await repository.resolve(branch));
  if (head && head === partsOf(fork.start).head) await repository.run(['update-ref', '-d', branch], { locks: true });
  else if (head) kept.push(branch);
  return kept;
}

/** All that a fork has done so far, which this puts on a ref. */
async function forkChange({ journal, run }: Found, history: History, store: Store): Promise<Omit<Change, 'value'>[]> {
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
function branchesOf({ fork }: History): string[] {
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
