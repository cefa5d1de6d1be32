import { blamedSteps } from '../core/errors.ts';
import { Branch } from './branch.ts';
import type { Drive } from './drive.ts';
import type { Pass } from './pass.ts';

const drives = new Set<Drive>();
const passes = new WeakMap<object, Pass>();
let isListening = false;

/**
 * A workflow may start a step now and await it later, and Node takes a failure in between for an unhandled rejection.
 * This gives those to their run, which fails if they are never awaited. A listener would not do: the program's own
 * listeners would still hear of them, and Node would stop treating every other rejection as it was told to.
 */
export function allowLateAwaits(drive: Drive): void {
  drives.add(drive);
  const forget = () => drives.delete(drive);
  drive.summary.then(forget, forget);
  if (isListening) return;
  isListening = true;
  const { emit } = process;
  process.emit = function (this: unknown, ...given: [string, object, object]) {
    return takes(...given) || Reflect.apply(emit, this, given);
  } as typeof emit;
}

function takes(event: string, subject: object, promise: object): boolean {
  if (event === 'rejectionHandled') return passes.get(subject)?.unhandled.delete(subject) ?? false;
  if (event !== 'unhandledRejection' || !Branch.isInRun || blamedSteps(subject).length === 0) return false;
  // Node tells of it in the context in which the promise was made.
  const { pass } = Branch.nearest('');
  const drive = [...drives].find((each) => each.pass === pass);
  if (!drive) return false;
  passes.set(promise, pass);
  drive.noteUnhandled(subject, promise);
  return true;
}
