import { badUsage, CairnError } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Summary } from '../core/summary.ts';
import { executeApart } from '../mcp/apart.ts';
import { findRun, type Found } from '../operations/find.ts';
import { type OperationName, operations, type ResultOf } from '../operations/index.ts';
import { execute, type Operation } from '../operations/operation.ts';
import type { Call } from './request.ts';

type Input = Record<string, unknown>;

export function operationNamed(name: string): OperationName {
  if (Object.hasOwn(operations, name)) return name as OperationName;
  throw new CairnError('UNKNOWN_OPERATION', `Cairn has no operation "${name}".`, {
    hint: `${didYouMean(name, Object.keys(operations))}/openapi.json lists them.`,
  });
}

/**
 * Carries out an operation for the caller. A run gets a process of its own, so that no workflow can stall or end the
 * server, and a caller that wants its outcome waits for that process.
 */
export async function perform<Name extends OperationName>(
  call: Call,
  name: Name,
  input: Input,
): Promise<ResultOf<Name>> {
  const { context, onlyRun } = call.var;
  const definition: Operation = operations[name];
  if (input.follow) {
    throw badUsage(`${name}: one response cannot follow a run.`, 'Read the stream at /runs/RUN/events.');
  }
  const held = onlyRun === undefined ? { ...input } : await heldToRun(call, name, input);
  const detaches = 'detach' in definition.fields && (input.detach ?? false) === false;
  const waits = 'wait' in definition.fields && input.wait === true;
  if (detaches) held.detach = true;
  if (waits) held.wait = false;

  const result = (await loadsCode(call, definition, held))
    ? await executeApart({ name, input: held, remote: context.remote! }, context.store, context.signal!)
    : await execute(name, definition, held, context);
  const { runId, status } = Object(result) as Partial<Summary>;
  const isAwaited = (detaches || waits) && runId !== undefined && status === 'running';
  if (!isAwaited) return result as ResultOf<Name>;
  return {
    ...(result as object),
    ...((await execute('wait', operations.wait, { run: runId }, context)) as object),
  } as ResultOf<Name>;
}

/** The run that a request names. An attached server knows of no other than its own. */
export async function runOf({ var: { context, onlyRun } }: Call, reference: string): Promise<Found> {
  if (onlyRun === undefined) return findRun(context.store, reference);
  if (reference === 'last' || onlyRun.startsWith(reference)) return findRun(context.store, onlyRun);
  throw new CairnError('UNKNOWN_RUN', `This server is attached to run ${onlyRun}, and not to "${reference}".`, {
    hint: '`cairn serve` serves all the runs of a project.',
  });
}

/** Whether the operation would load a workflow in this process. */
async function loadsCode({ var: { context } }: Call, { needs, fields }: Operation, input: Input): Promise<boolean> {
  const { subject, step, dryRun, workflow, suite } = input;
  if (!needs || !context.remote!.rights.includes(needs)) return false;
  if ('detach' in fields) return dryRun === true;
  if (typeof subject !== 'string' || step !== undefined) return (workflow ?? suite) !== undefined;
  return findRun(context.store, subject).then(
    () => false,
    () => true,
  );
}

async function heldToRun(call: Call, name: OperationName, input: Input): Promise<Input> {
  const { fields }: Operation = operations[name];
  const field = ['run', 'subject'].find((each) => each in fields);
  if (field && !('detach' in fields))
    return { ...input, [field]: (await runOf(call, String(input[field] ?? 'last'))).run.id };
  throw new CairnError('FORBIDDEN', `This server is attached to one run, and does not offer ${name}.`, {
    hint: '`cairn serve` serves the whole project.',
  });
}
