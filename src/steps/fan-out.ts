import { blamedSteps } from '../core/errors.ts';
import { Branch } from '../engine/branch.ts';
import { expect } from '../engine/options.ts';

export type Settled<T> = { status: 'fulfilled'; value: T } | { status: 'rejected'; reason: Error };

type Tasks = readonly (() => unknown)[] | [];
type ResultOf<F> = F extends () => infer T ? Awaited<T> : never;
type Stage<Previous, Item, Next> = (previous: Previous, item: Item, index: number) => Next;
type Passed<T> = Exclude<Awaited<T>, null>;
type Results<T> = Promise<(Awaited<T> | null)[]>;

/** Waits for all and keeps their order. With `settle`, failures are the workflow's to judge. */
export function parallel<F extends Tasks>(
  tasks: F,
  options: { settle: true },
): Promise<{ -readonly [K in keyof F]: Settled<ResultOf<F[K]>> }>;
/** Waits for all and keeps their order. A failure becomes `null` and makes the run `partial`. */
export function parallel<F extends Tasks>(
  tasks: F,
  options?: { settle?: false },
): Promise<{ -readonly [K in keyof F]: ResultOf<F[K]> | null }>;
export async function parallel(tasks: Tasks, { settle = false } = {}): Promise<unknown[]> {
  const branch = Branch.current('parallel()');
  const usage = 'Write `parallel(items.map((item) => () => agent(...)))`.';
  expect(Array.isArray(tasks), 'The argument of parallel()', 'an array of functions', tasks, usage);
  for (const task of tasks) expect(typeof task === 'function', 'Each task of parallel()', 'a function', task, usage);
  if (settle) return Promise.allSettled(tasks.map((task) => branch.fork(undefined, () => task())));
  return Promise.all(tasks.map((task, index) => branch.fork(undefined, () => task(), dropAs('task', index))));
}

/**
 * Takes each item through the stages on its own, with no barrier between them. A failure ends that item as `null`
 * and makes the run `partial`. A stage that returns `null` skips the rest, which is no failure.
 */
export function pipeline<I, A>(items: Iterable<I>, a: Stage<I, I, A>): Results<A>;
export function pipeline<I, A, B>(items: Iterable<I>, a: Stage<I, I, A>, b: Stage<Passed<A>, I, B>): Results<B>;
export function pipeline<I, A, B, C>(
  items: Iterable<I>,
  a: Stage<I, I, A>,
  b: Stage<Passed<A>, I, B>,
  c: Stage<Passed<B>, I, C>,
): Results<C>;
export function pipeline<I, A, B, C, D>(
  items: Iterable<I>,
  a: Stage<I, I, A>,
  b: Stage<Passed<A>, I, B>,
  c: Stage<Passed<B>, I, C>,
  d: Stage<Passed<C>, I, D>,
): Results<D>;
export function pipeline<I, A, B, C, D, E>(
  items: Iterable<I>,
  a: Stage<I, I, A>,
  b: Stage<Passed<A>, I, B>,
  c: Stage<Passed<B>, I, C>,
  d: Stage<Passed<C>, I, D>,
  e: Stage<Passed<D>, I, E>,
): Results<E>;
export function pipeline<I>(items: Iterable<I>, ...stages: Stage<unknown, I, unknown>[]): Results<unknown>;
export function pipeline<I>(items: Iterable<I>, ...stages: Stage<never, I, unknown>[]): Results<unknown> {
  return runPipeline(items, stages, { nullSkips: true });
}

export async function runPipeline<I>(
  items: Iterable<I>,
  stages: Stage<never, I, unknown>[],
  { nullSkips }: { nullSkips: boolean },
) {
  const branch = Branch.current('pipeline()');
  expect(typeof items === 'object' && Symbol.iterator in Object(items), 'The items of pipeline()', 'an array', items);
  for (const stage of stages) expect(typeof stage === 'function', 'Each stage of pipeline()', 'a function', stage);

  const runStages = async (item: I, index: number) => {
    let value: unknown = item;
    for (const stage of stages) {
      value = await stage(value as never, item, index);
      if (value === null && nullSkips) break;
    }
    return value;
  };
  // Only equal items of one call are counted apart, so that adding a pipeline over the same items renames no scope.
  const twins = new Map<string, number>();
  const scopes = Array.from(items, (item) => {
    const content = branch.pass.fingerprint(item);
    const twin = twins.get(content) ?? 0;
    twins.set(content, twin + 1);
    return { item, scope: branch.setting.scope.child(`item ${twin} ${content}`) };
  });
  return Promise.all(
    scopes.map(({ item, scope }, index) => branch.fork({ scope }, () => runStages(item, index), dropAs('item', index))),
  );
}

/** Turns a failure into `null`, on the record, so that the run is `partial` and a resume tries it again. */
export function drop(error: unknown, branch: Branch, label: string): null {
  const { pass } = branch;
  branch.setting.onDropped?.(error);
  if (pass.ending || branch.setting.onDropped) return null;
  const step = pass.history.steps.get(blamedSteps(error)[0] ?? '');
  pass.append({
    type: 'failure.dropped',
    stepKey: step?.key ?? null,
    label: step?.info.label ?? label,
    error: pass.describe(error, 'WORKFLOW_FAILED'),
    retry: branch.stepsToRetry(error),
  });
  return null;
}

function dropAs(noun: string, index: number) {
  return (error: unknown, branch: Branch) => drop(error, branch, `${noun} ${index + 1}`);
}
