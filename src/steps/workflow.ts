import { userFrame } from '../core/place.ts';
import type { Infer, InferInput, Schema } from '../core/schema/types.ts';
import type { Workflow, WorkflowMeta } from '../core/workflow.ts';
import { expect } from '../engine/options.ts';

type Checked<S> = S extends Schema ? Infer<S> : unknown;
type Unchecked<S> = S extends Schema ? InferInput<S> : unknown;

export function workflow<
  Result extends Unchecked<Output>,
  const Input extends Schema | undefined = undefined,
  const Output extends Schema | undefined = undefined,
>(
  meta: WorkflowMeta<Input, Output>,
  run: (input: Checked<Input>) => Result | Promise<Result>,
): Workflow<Unchecked<Input>, Output extends Schema ? Infer<Output> : Result>;
export function workflow(meta: WorkflowMeta, run: (input: unknown) => unknown): Workflow {
  const usage = "Write `workflow({ name: 'review' }, async (input) => { ... })`.";
  expect(typeof meta?.name === 'string' && meta.name !== '', "A workflow's name", 'a text', meta?.name, usage);
  expect(typeof run === 'function', 'The second argument of workflow()', 'a function', run, usage);
  return { meta, run, definedIn: userFrame(new Error())?.file };
}
