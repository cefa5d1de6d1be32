import { badUsage } from './core/errors.ts';
import { didYouMean } from './core/suggest.ts';
import type { Summary } from './core/summary.ts';
import { isWorkflow, type Workflow } from './core/workflow.ts';
import type { Drive } from './engine/drive.ts';
import { allowLateAwaits } from './engine/late-awaits.ts';
import type { Observer } from './engine/pass.ts';
import type { ByHand } from './operations/by-hand/types.ts';
import { type Context, Store, type StoreOptions } from './operations/context.ts';
import type { OperationName, Operations } from './operations/index.ts';
import type { RunListing } from './operations/inspect.ts';
import { execute, type Operation } from './operations/operation.ts';
import { newRunId, type Preview, run } from './operations/running.ts';

export interface CairnOptions extends StoreOptions, Omit<Observer, 'staysOpen'> {}

type Optional<T> = {} extends T ? [options?: T] : [options: T];
type Method<Op> =
  Op extends Operation<infer Input, infer Result, infer Subject>
    ? [Subject] extends [never]
      ? (...options: Optional<Input>) => Promise<Result>
      : (subject: Input[Subject & keyof Input], ...options: Optional<Omit<Input, Subject>>) => Promise<Result>
    : never;
type OptionsOf<Name extends OperationName> = NonNullable<Parameters<Method<Operations[Name]>>[1]>;

/** Every operation as a method: what it acts on comes first, then its options. */
export type Cairn = { [Name in Exclude<OperationName, 'run' | 'resume' | 'status'>]: Method<Operations[Name]> } & {
  run<Input, Output>(
    workflow: Workflow<Input, Output> | string,
    options?: Omit<OptionsOf<'run'>, 'input'> & { input?: Input },
  ): Promise<Summary<Output>>;
  resume(run: string, options: OptionsOf<'resume'> & { dryRun: true }): Promise<Preview>;
  resume(run: string, options?: OptionsOf<'resume'>): Promise<Summary>;
  status(run: string): Promise<Summary>;
  status(run?: undefined, options?: OptionsOf<'status'>): Promise<RunListing[]>;
  /** Runs of Fulcrum definitions whose steps the program does itself. */
  byHand: ByHand;
  /** Interrupts the runs that this instance drives, waits for their processes to end, and closes the journal. */
  close(): Promise<void>;
};

const BY_HAND = ['register', 'list', 'start', 'get', 'complete', 'fail', 'resume', 'cancel'] as const;

export async function openCairn({ onEvent, onActivity, ...storeOptions }: CairnOptions = {}): Promise<Cairn> {
  const closing = new AbortController();
  const drives = new Set<Drive>();
  const pending = new Set<Promise<unknown>>();
  const workflows = new Map<string, Workflow>();
  const context: Context = {
    store: new Store(storeOptions),
    observer: { onEvent, onActivity },
    signal: closing.signal,
    workflows,
    serve: async (...given) => (await import('./server/serve.ts')).serve(...given),
    onDrive(drive) {
      drives.add(drive);
      allowLateAwaits(drive);
      void track(drive.summary)
        .finally(() => drives.delete(drive))
        .catch(() => {});
      if (closing.signal.aborted) drive.interrupt();
    },
  };

  async function track<T>(work: Promise<T>): Promise<T> {
    pending.add(work);
    return work.finally(() => pending.delete(work));
  }

  async function perform(name: string, first?: unknown, options?: object): Promise<unknown> {
    closing.signal.throwIfAborted();
    // A program that only runs workflows never loads the rest of the table.
    const table: Record<string, Operation> =
      name === 'run' ? { run } : (await import('./operations/index.ts')).operations;
    if (!Object.hasOwn(table, name))
      throw badUsage(`Cairn has no operation "${name}".`, didYouMean(name, Object.keys(table)));
    const [subject] = table[name]!.positional;
    return execute(name, table[name]!, subject ? { ...options, [subject]: first } : { ...(first as object) }, context);
  }

  async function performByHand(name: keyof ByHand, given: unknown[]): Promise<unknown> {
    closing.signal.throwIfAborted();
    return Reflect.apply((await import('./operations/by-hand/index.ts')).byHand(context)[name], undefined, given);
  }

  const own = {
    byHand: Object.fromEntries(
      BY_HAND.map((name) => [name, (...given: unknown[]) => track(performByHand(name, given))]),
    ),
    async run(workflow: unknown, { id = newRunId(), ...options }: { id?: string } = {}) {
      if (!isWorkflow(workflow)) return track(perform('run', workflow, { ...options, id }));
      workflows.set(id, workflow);
      return track(perform('run', workflow.meta.name, { ...options, id }));
    },
    async close() {
      closing.abort(badUsage('This Cairn has been closed.', 'Open another with openCairn().'));
      for (const drive of drives) drive.interrupt();
      while (pending.size > 0) await Promise.allSettled(pending);
      await context.store.close();
    },
    // The language looks for these on any object, and must not find operations.
    // oxlint-disable-next-line unicorn/no-thenable
    then: undefined,
    toJSON: undefined,
  };
  return new Proxy(own, {
    get: (target, name) =>
      typeof name === 'symbol' || name in target
        ? Reflect.get(target, name)
        : (first?: unknown, options?: object) => track(perform(name, first, options)),
  }) as unknown as Cairn;
}
