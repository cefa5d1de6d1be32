import { isSimulated } from '../agents/registry.ts';
import { toMilliseconds } from '../core/duration.ts';
import { CairnError } from '../core/errors.ts';
import type { Branch } from '../engine/branch.ts';
import type { Effect, StepOptions } from '../engine/effect.ts';
import type { Pass } from '../engine/pass.ts';
import { perform } from '../engine/perform.ts';
import type { Task } from '../engine/task.ts';
import { namedDefault } from './agent/installed.ts';

/** Here `timeout` is a deadline, counted from when the wait first opened, with or without a process. */
export type WaitOptions = Pick<StepOptions, 'label' | 'phase' | 'timeout' | 'signal'>;

export const WAIT_OPTIONS = ['label', 'phase', 'timeout', 'signal'];

interface Waiting<Result> extends Omit<Effect<Result>, 'kind' | 'admit' | 'run'> {
  /** Waits, and gives the result or throws. */
  settle(task: Task, until: number | undefined): Promise<unknown>;
}

/** A step that does nothing but wait. The waiting comes before its one attempt, and so holds no slot. */
export function performWait<Result>(branch: Branch, { settle, options, ...effect }: Waiting<Result>): Promise<Result> {
  const { timeout, ...stepOptions } = options;
  let result: unknown;
  return perform(branch, {
    ...effect,
    kind: 'wait',
    options: stepOptions,
    deadline: timeout,
    site: new Error(),
    async admit(task) {
      const earlier = task.info.continued ? task.record.wait?.until : undefined;
      const deadline = Date.now() + toMilliseconds(timeout ?? Infinity, 'timeout');
      result = await settle(task, deadline === Infinity ? undefined : (earlier ?? deadline));
    },
    run: () => result,
  });
}

/** What a person said in a rehearsal is not said to the real run. */
export function isRehearsal({ history: { options }, project }: Pass): boolean {
  return options.mock || isSimulated(namedDefault(options, project), project.config);
}

export function expired(label: string): CairnError {
  return new CairnError('TIMEOUT', `Nobody settled "${label}" before its deadline.`, {
    hint: 'A resume opens it again.',
  });
}
