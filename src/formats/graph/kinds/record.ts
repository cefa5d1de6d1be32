import { setTimeout } from 'node:timers/promises';
import { type Duration, toMilliseconds } from '../../../core/duration.ts';
import { Branch } from '../../../engine/branch.ts';
import { perform } from '../../../engine/perform.ts';

interface Computation {
  label: string;
  /** All that the result depends on. */
  identity: unknown;
  simulated?: boolean;
  delay?: Duration;
  timeout?: Duration;
}

/** Makes a pure computation a step, so that it and its failure show in the journal like any other. */
export function record<T>({ label, identity, simulated, delay, timeout }: Computation, compute: () => T): Promise<T> {
  return perform(Branch.current(label), {
    kind: 'function',
    identity: [identity, simulated],
    title: label,
    options: { timeout },
    simulated,
    run: (task) =>
      delay === undefined
        ? compute()
        : task.unlessAborted(setTimeout(toMilliseconds(delay, 'delay'), null, { signal: task.signal })).then(compute),
  });
}
