import type { Duration } from '../core/duration.ts';
import { toMilliseconds } from '../core/duration.ts';
import { CairnError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { checkSchema } from '../core/schema/check-schema.ts';
import { toJsonSchema } from '../core/schema/json-schema.ts';
import type { Infer, Schema } from '../core/schema/types.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import { waitOn } from '../engine/wait.ts';
import { readerFor, toStored } from './stored-value.ts';
import { expired, isRehearsal, performWait, WAIT_OPTIONS, type WaitOptions } from './waiting.ts';

export { type Approval, approve, gate, type GateOptions, Rejected } from './gate.ts';

export interface AskOptions extends WaitOptions {
  choices?: readonly string[];
  schema?: Schema;
  /** The answer if the person gives none, or if `timeout` passes. */
  default?: unknown;
}

/** Puts a question to a person. The answer is a text, one of `choices`, or a value that fits `schema`. */
export function ask<const S extends Schema>(question: string, options: AskOptions & { schema: S }): Promise<Infer<S>>;
export function ask<const Choice extends string>(
  question: string,
  options: AskOptions & { choices: readonly Choice[] },
): Promise<Choice>;
export function ask(question: string, options?: AskOptions): Promise<string>;
export async function ask(question: string, options: AskOptions = {}): Promise<unknown> {
  const branch = Branch.current('ask()');
  checkOptions('ask()', options, [...WAIT_OPTIONS, 'choices', 'schema', 'default']);
  const { choices = [], schema: given, default: fallback, ...waitOptions } = options;
  expect(typeof question === 'string' && question !== '', 'The question', 'a text', question);
  expect(
    Array.isArray(choices) && choices.every((choice) => typeof choice === 'string'),
    'choices',
    'a list of texts',
    choices,
  );
  expect(choices.length === 0 || given === undefined, 'schema', 'left out when there are choices', given);
  expect(
    choices.length === 0 || fallback === undefined || choices.includes(fallback as string),
    'default',
    'one of the choices',
    fallback,
  );

  const answers: Schema = given ?? (choices.length > 0 ? { type: 'string', enum: choices } : { type: 'string' });
  const schema = { ...describe(answers), ...(fallback === undefined ? {} : { default: fallback as Json }) };
  return await performWait(branch, {
    identity: ['question', question, schema, isRehearsal(branch.pass)],
    simulated: isRehearsal(branch.pass),
    title: question,
    options: waitOptions,
    async settle(task, until) {
      const decision = await waitOn(task, { kind: 'question', label: question, choices: [...choices], schema, until });
      if (!decision && fallback === undefined) throw expired(question);
      return toStored(answers, decision ? decision.value : fallback, misfit(`The answer to "${question}"`));
    },
    read: readerFor(answers),
  });
}

/** Gives the payload of the next `cairn signal RUN NAME`. One that was sent earlier is kept for it. */
export function waitFor<const S extends Schema>(name: string, options: WaitOptions & { schema: S }): Promise<Infer<S>>;
export function waitFor(name: string, options?: WaitOptions & { schema?: Schema }): Promise<unknown>;
export async function waitFor(name: string, options: WaitOptions & { schema?: Schema } = {}): Promise<unknown> {
  const branch = Branch.current('waitFor()');
  checkOptions('waitFor()', options, [...WAIT_OPTIONS, 'schema']);
  expect(typeof name === 'string' && name !== '', "A signal's name", 'a text', name);
  const { schema: payloads, ...waitOptions } = options;
  const schema = payloads ? describe(payloads) : null;
  return await performWait(branch, {
    identity: ['signal', name, schema],
    title: name,
    options: waitOptions,
    async settle(task, until) {
      const decision = await waitOn(task, { kind: 'signal', label: name, topic: name, schema, until });
      if (!decision) throw expired(name);
      return payloads
        ? toStored(payloads, decision.value, misfit(`The payload of the signal "${name}"`))
        : (decision.value ?? null);
    },
    read: readerFor(payloads),
  });
}

/** A durable pause: the time passes whether or not a process is alive. */
export async function sleep(duration: Duration, options: Omit<WaitOptions, 'timeout'> = {}): Promise<void> {
  const branch = Branch.current('sleep()');
  checkOptions('sleep()', options, ['label', 'phase', 'signal']);
  const ms = toMilliseconds(duration, 'The argument of sleep()');
  const label = `sleep ${duration}${typeof duration === 'number' ? 'ms' : ''}`;
  await performWait(branch, {
    identity: ['timer', ms],
    title: label,
    options: { ...options, timeout: ms },
    async settle(task, until) {
      // A clock that is put back moves the deadline away, and a process that has waited the whole time knows better.
      const end = performance.now() + ms;
      await waitOn(task, { kind: 'timer', about: ms, until, timer: true, poll: () => performance.now() >= end });
    },
  });
}

function describe(schema: Schema): Record<string, Json> {
  const json = toJsonSchema(schema);
  checkSchema(json);
  return json as Record<string, Json>;
}

function misfit(subject: string) {
  return (problems: string[]) =>
    new CairnError('INVALID_DECISION', `${subject} does not fit its schema: ${problems.join('; ')}`, {
      hint: 'A resume waits for another.',
    });
}
