import { CairnError } from '../../core/errors.ts';
import type { Branch } from '../../engine/branch.ts';
import type { Workspace } from '../../engine/effect.ts';
import type { Pass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import { partsOf, type State, toState } from '../../workspace/checkout.ts';
import { homeOf } from './home.ts';
import { mustStayOut, stayOut } from './hosted.ts';
import type { Change, WorktreeOptions } from './index.ts';
import { Worktree, type WorktreePlan } from './workspace.ts';

/** Where a worktree starts. */
export interface Start {
  /** On a commit of its own, with nothing uncommitted. */
  base: State;
  prefix: string;
  branch: string | null;
  /** The project as it was, if that is what the worktree was made from. */
  project?: State;
}

type Work<Value> = (worktree: { path: string }) => Value;

export function runWorktree<Value>(
  outer: Branch,
  name: string,
  fn: Work<Value>,
  options: WorktreeOptions,
  identity = name,
): Promise<Change<Awaited<Value>>> {
  const key = outer.setting.scope.nextKey(outer.pass.fingerprint(['worktree', identity]));
  return outer.fork({ scope: outer.setting.scope.child(key) }, async (branch) => {
    const start = await recordStart(branch, name);
    return changeFrom(branch, start, { title: name, key, setup: options.setup }, fn);
  });
}

/** Runs `fn` in a worktree, and keeps its work on a ref whether it returns or throws. */
export async function changeFrom<Value>(
  branch: Branch,
  start: Start,
  naming: Naming,
  fn: Work<Value>,
): Promise<Change<Awaited<Value>>> {
  const worktree = newWorktree(branch, start, naming, fn);
  const conclude = async () => {
    const { last } = branch;
    if (worktree.isExposed && !branch.pass.preview) await branch.pass.holdFor(worktree.absorb());
    const kept = await recordChange(branch, worktree, start, naming.title);
    await discard(branch.pass, worktree);
    // If the function threw after a failed step, that step is the one to try again.
    if (last?.result?.error || last?.result?.setback) branch.last = last;
    return kept;
  };
  let value: Awaited<Value>;
  try {
    value = await workIn(branch, worktree, fn);
  } catch (error) {
    const { ref } = await conclude();
    if (ref) branch.pass.notice(`The unfinished work of "${branch.pass.toLabel(naming.title)}" is kept on ${ref}.`);
    throw error;
  }
  return { ...(await conclude()), value };
}

type Naming = Pick<WorktreePlan, 'title' | 'key'> & WorktreeOptions;

export function newWorktree(
  { pass, setting }: Branch,
  { base, prefix }: Start,
  { title, key, setup }: Naming,
  fn: Work<unknown>,
): Worktree {
  const isExposed = takesPath(fn);
  return new Worktree(pass, {
    title,
    key,
    base,
    prefix,
    parent: setting.workspace,
    isExposed,
    setup: setup ?? pass.project.config.worktreeSetup,
  });
}

/** A function that takes no argument cannot know the path, and so needs no files until a step does. */
export function takesPath(fn: Work<unknown>): boolean {
  return fn.length > 0 || /^[^(=]*\(\s*[^\s)]/.test(String(fn));
}

export function workIn<Value>(branch: Branch, worktree: Worktree, fn: Work<Value>): Promise<Awaited<Value>> {
  const { pass } = branch;
  if (mustStayOut(pass, worktree)) return stayOut(branch, worktree);
  return branch.fork({ workspace: worktree }, async () => {
    // A dry run makes no folder.
    if (worktree.isExposed && !pass.preview) await pass.holdFor(worktree.expose());
    return fn({ path: worktree.dir });
  }) as Promise<Awaited<Value>>;
}

/** For a folder that only a check or a replay has used. */
export async function discard(pass: Pass, worktree: Worktree): Promise<void> {
  if (worktree.hasFolder) await pass.holdFor(worktree.remove({ expendable: true }));
}

export function projectOf(workspace: Workspace): Workspace {
  return workspace.parent ? projectOf(workspace.parent) : workspace;
}

function recordStart(branch: Branch, name: string): Promise<Start> {
  const {
    pass,
    setting: { workspace: parent },
  } = branch;
  return perform(branch, {
    kind: 'worktree',
    identity: 'start',
    title: `start ${name}`,
    options: {},
    site: new Error(),
    files: { workspace: parent, readOnly: true },
    async run(): Promise<Start> {
      const { repository, refs, capture, toCommit } = await homeOf(pass);
      if (await repository.isInIgnoredFolder()) throw ignored(repository.prefix);
      const project = parent.parent ? undefined : await capture();
      const state = project ?? (await parent.snapshot())!;
      const [commit, checkedOut] = await Promise.all([toCommit(state), repository.read(['branch', '--show-current'])]);
      const base = toState(commit, partsOf(state).tree);
      await refs.pin(base, 'A base');
      return { base, prefix: repository.prefix, branch: checkedOut || null, project };
    },
  });
}

function ignored(folder: string): CairnError {
  return new CairnError(
    'NO_REPOSITORY',
    `Git ignores ${folder}, so a worktree would keep none of the work done there.`,
    {
      hint: 'Start the run in a folder that git tracks, or make this one a repository of its own.',
    },
  );
}

function recordChange(branch: Branch, worktree: Worktree, start: Start, name: string): Promise<Omit<Change, 'value'>> {
  const { pass } = branch;
  const { state } = worktree;
  return perform(branch, {
    kind: 'change',
    identity: [start.base, state],
    title: name,
    options: {},
    async run(): Promise<Omit<Change, 'value'>> {
      const { repository, refs } = await homeOf(pass);
      const base = partsOf(start.base).head;
      const { tree } = partsOf(state);
      const [files] = await Promise.all([
        repository.changedPaths(base, tree),
        mentionStrays(pass, start),
        worktree.remove(),
      ]);
      if (files.length === 0) return { name, commit: base, files, base, ref: null, branch: start.branch };
      const commit = await refs.keep(worktree.name, state, pass.toLabel(name));
      return { name, commit, files, base, ref: refs.change(worktree.name), branch: start.branch };
    },
  });
}

/** An unconfined step can reach the project by its absolute path, and then its work is in no change. */
async function mentionStrays(pass: Pass, { project }: Start): Promise<void> {
  const { repository, capture } = await homeOf(pass);
  const state = project && (await capture());
  if (!state || state === project) return;
  const [then, now] = [partsOf(project), partsOf(state)];
  const [changed, committed] = await Promise.all([
    repository.changedPaths(then.tree, now.tree),
    repository.changedPaths(then.head, now.head),
  ]);
  const known = new Set(committed);
  const strays = changed.filter((path) => !known.has(path));
  if (strays.length === 0) return;
  pass.notice(
    `${strays.slice(0, 10).join(', ')} changed in the project while work went on in a worktree. If a step did that, it is part of no change.`,
  );
}
