import { CairnError } from '../core/errors.ts';
import { isStandardSchema } from '../core/schema/json-schema.ts';
import type { Schema } from '../core/schema/types.ts';
import type { Workflow } from '../core/workflow.ts';

/** The input as the workflow will get it, with its defaults. */
export async function checkInput({ meta }: Workflow, input: unknown): Promise<unknown> {
  if (!meta.input) return input;
  let checked = await validate(meta.input, input);
  // Giving no input to a workflow with named inputs means giving none of them.
  if (input === undefined && 'problems' in checked && mayBeObject(meta.input)) checked = await validate(meta.input, {});
  if ('value' in checked) return checked.value;
  throw new CairnError('INVALID_INPUT', `The input does not fit workflow ${meta.name}:\n${list(checked.problems)}`, {
    hint: 'Give each input as `--NAME VALUE`, or all of them as `--input JSON`.',
  });
}

export async function invoke(workflow: Workflow, checkedInput: unknown): Promise<unknown> {
  const { meta } = workflow;
  const output = await workflow.run(checkedInput);
  if (!meta.output) return output;
  const checked = await validate(meta.output, output);
  if ('value' in checked) return checked.value;
  throw new CairnError(
    'INVALID_OUTPUT',
    `What ${meta.name} returned does not fit its schema:\n${list(checked.problems)}`,
  );
}

async function validate(schema: Schema, value: unknown) {
  return (await import('../core/schema/validate.ts')).validate(schema, value);
}

function mayBeObject(schema: Schema): boolean {
  return isStandardSchema(schema) || (schema.type ?? 'object') === 'object';
}

function list(problems: string[]): string {
  return problems.map((problem) => `  ${problem}`).join('\n');
}
