// `cairnflow/script`: steps for a plain `node script.mjs`, in a dialect where a failed call gives `null`.
import type { Infer, Schema } from './core/schema/types.ts';
import { Branch } from './engine/branch.ts';
import { AGENT_OPTIONS, type AgentOptions } from './steps/agent/options.ts';
import { askAgent } from './steps/agent/agent.ts';
import * as fanOut from './steps/fan-out.ts';
import * as progress from './steps/progress.ts';

/** Here `retries` counts only the times that an answer may fail its schema. */
const DEFAULT_RETRIES = 2;

let starting: Promise<void> | undefined;

export function agent<const S extends Schema>(
  prompt: string,
  options: AgentOptions & { schema: S },
): Promise<Infer<S> | null>;
export function agent(prompt: string, options?: AgentOptions): Promise<string | null>;
export function agent(prompt: string, given?: AgentOptions): Promise<unknown> {
  return inRun(async () => {
    const branch = Branch.current('agent()');
    const known = Object.entries(given ?? {}).filter(([name, value]) => AGENT_OPTIONS.includes(name) && value != null);
    const { retries = DEFAULT_RETRIES, ...options }: AgentOptions = Object.fromEntries(known);
    const timeout = branch.pass.project.env.WF_TIMEOUT_MS || undefined;
    const answer = askAgent(prompt, { repairs: retries, timeout, ...options }, { lenient: true });
    return await answer.then(
      (value) => (options.schema ? value : String(value).trim()),
      (error: unknown) => fanOut.drop(error, branch, 'agent'),
    );
  });
}

export function parallel<T>(tasks: readonly (() => T)[]): Promise<(Awaited<T> | null)[]> {
  return inRun(() => fanOut.parallel(tasks));
}

/** Unlike the `pipeline` of `cairnflow`, this one passes a `null` on to the next stage. */
export function pipeline<Item>(
  items: Iterable<Item>,
  ...stages: ((previous: never, item: Item, index: number) => unknown)[]
): Promise<unknown[]> {
  return inRun(() => fanOut.runPipeline(items, stages, { nullSkips: false }));
}

export function phase(title: string): void {
  void inRun(async () => progress.phase(title));
}

export function log(...parts: unknown[]): void {
  void inRun(async () => progress.log(...parts));
}

/** The first call starts the run. Calls made meanwhile follow in their order. */
function inRun<T>(action: () => Promise<T>): Promise<T> {
  if (Branch.isInRun) return action();
  starting ??= import('./cli/script-run.ts').then(({ startScriptRun }) => startScriptRun());
  return starting.then(action);
}
