import { blamedSteps, CairnError, describeValue, hasCode, toErrorData } from '../../core/errors.ts';
import type { StepRecord } from '../../core/history.ts';
import { fromJsonText } from '../../core/result.ts';
import { excerpt } from '../../core/text.ts';
import { Branch, type Setting } from '../../engine/branch.ts';
import type { Effect } from '../../engine/effect.ts';
import type { Pass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import { Scope } from '../../engine/scope.ts';
import { partsOf } from '../../workspace/checkout.ts';
import { homeOf } from '../worktree/home.ts';
import { discard, newWorktree, type Start, takesPath, workIn } from '../worktree/run.ts';
import type { Worktree } from '../worktree/workspace.ts';
import type { Check } from './index.ts';

const OUTPUT_SHOWN = 4_000;

export type Verdict =
  /** `title` names the steps of the check, and `report` has what they said. */
  | { passed: true; title: string; report: string }
  /** Its `stepKey` and `cause` lead to the steps that a resume should try again. */
  | { passed: false; error: CairnError };

/** Runs the checks of a batch in one worktree of the merged tree. The tree is the scope, so no other tree's result can answer for it. */
export function runCheck(outer: Branch, start: Start, checks: Check[]): Promise<Verdict> {
  const { pass, setting } = outer;
  const key = setting.scope.nextKey(`check ${partsOf(start.base).tree}`);
  return outer.fork({ scope: setting.scope.child(key) }, async (branch): Promise<Verdict> => {
    const worktree = newWorktree(branch, start, { title: 'check', key }, checks.find(takesPath) ?? checks[0]!);
    const dropped: unknown[] = [];
    branch.setting = { ...branch.setting, onDropped: (error) => dropped.push(error) };
    try {
      const done = new Map<string, Promise<unknown>>();
      for (const check of checks) {
        const value = await workIn(branch, worktree, async (merged) => {
          const inner = Branch.current('land()');
          if (checks.length > 1) inner.setting = { ...inner.setting, share: sharing(pass, done) };
          const given = await check(merged);
          if (inner.isAwaiting) throw unsound('returned before its steps had ended');
          return given;
        });
        // A part of the check that died and became `null` has passed nothing.
        if (dropped.length > 0) throw new AggregateError(dropped, toErrorData(dropped[0]).message);
        const complaint = complaintIn(value);
        if (complaint) throw new Error(complaint);
      }
      const { steps, isExposed } = worktree;
      if (steps.length === 0 && !isExposed) throw unsound('never looked at the merged files');
      if (isExposed && !pass.preview) await pass.holdFor(worktree.absorb());
      const edited = await editedBy(branch, worktree, start);
      if (edited.length > 0) throw new Error(describeEdits(edited));
      const title = excerpt([...new Set(steps.map(({ info }) => info.label))].join('; ') || String(checks[0]), 200);
      const report = steps.map((step) => reportOn(pass, step)).join('\n\n') || title;
      return { passed: true, title, report };
    } catch (cause) {
      // The fault is the workflow's, and no repair of the change would mend it.
      if (hasCode(cause, 'INVALID_CHECK')) throw cause;
      // A check that says no by its value has no step to blame, and its last one is the one to ask again.
      const stepKey = blamedSteps(cause).length > 0 ? undefined : worktree.steps.at(-1)?.key;
      return { passed: false, error: new CairnError('CHECK_FAILED', toErrorData(cause).message, { cause, stepKey }) };
    } finally {
      await discard(pass, worktree);
    }
  });
}

/** The merged files that were changed or removed at any point of a check. New ones, such as a build's, do not count. */
function editedBy(branch: Branch, { steps, state }: Worktree, start: Start): Promise<string[]> | string[] {
  const merged = partsOf(start.base).tree;
  const states = [...steps.flatMap(({ result }) => result!.after ?? []), state];
  const trees = [...new Set(states.map((each) => partsOf(each).tree))].filter((tree) => tree !== merged);
  if (trees.length === 0) return [];
  return perform(branch, {
    kind: 'worktree',
    identity: ['edits', trees],
    title: 'compare the checked files',
    options: {},
    async run() {
      const { repository } = await homeOf(branch.pass);
      const lists = await Promise.all(trees.map((tree) => repository.changedPaths(merged, tree, '--diff-filter=a')));
      return [...new Set(lists.flat())];
    },
  });
}

function describeEdits(paths: string[]): string {
  return `The check changed ${paths.slice(0, 10).join(', ')}, so it passed on other files than would land. Make those edits part of the change, or use a check that only reads.`;
}

/**
 * Two checks of the same text can still test different things, such as each change's own package. So each one runs, and
 * a command or agent call that an earlier one has made is not made again.
 */
function sharing(pass: Pass, done: Map<string, Promise<unknown>>): Setting['share'] {
  const counter = new Scope();
  return <Result>({ kind, identity, external }: Effect<Result>, perform: () => Promise<Result>) => {
    if (!external) return perform();
    const key = counter.nextKey(pass.fingerprint([kind, identity]));
    if (!done.has(key)) done.set(key, perform());
    return done.get(key) as Promise<Result>;
  };
}

function unsound(fault: string): CairnError {
  return new CairnError('INVALID_CHECK', `Nothing landed, because the check ${fault}.`, {
    hint: 'Return or await its steps, as in `check: () => exec`npm test``. Your own code finds the files by `({ path }) => ...`.',
  });
}

function complaintIn(value: unknown): string | undefined {
  if (Array.isArray(value)) return value.map(complaintIn).find(Boolean);
  const { exitCode, stdout, stderr, status, reason } = Object(value);
  if (value === false) return 'The check gave false.';
  if (status === 'rejected') return toErrorData(reason).message;
  if (typeof exitCode === 'number' && exitCode !== 0)
    return `The check exited with code ${exitCode}.\n${tail(stdout, stderr)}`.trimEnd();
  return undefined;
}

function reportOn({ journal }: Pass, { info, result }: StepRecord): string {
  const value = result!.error ? result!.error.message : fromJsonText(journal.value(result!.seq));
  const { stdout, stderr, exitCode } = Object(value);
  const [verdict, output] =
    info.kind === 'exec' && !result!.error
      ? [` (exit ${exitCode})`, tail(stdout, stderr)]
      : ['', tail(describeValue(value))];
  return `${info.label}${verdict}\n${output}`.trimEnd();
}

function tail(...outputs: unknown[]): string {
  return outputs
    .filter(Boolean)
    .map((output) => String(output).slice(-OUTPUT_SHOWN))
    .join('\n');
}
