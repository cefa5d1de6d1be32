import { CairnError } from '../core/errors.ts';
import type { StepRecord } from '../core/history.ts';
import { isStandardSchema } from '../core/schema/json-schema.ts';
import type { Schema } from '../core/schema/types.ts';

// A Standard Schema may turn JSON into something else, such as a Date. So the journal keeps what came in, and such a
// schema is applied each time that the result is read. A JSON Schema only fills in defaults, and those are stored.

export async function toStored(
  schema: Schema,
  value: unknown,
  refuse: (problems: string[]) => Error,
): Promise<unknown> {
  const checked = await (await import('../core/schema/validate.ts')).validate(schema, value);
  if ('problems' in checked) throw refuse(checked.problems);
  return isStandardSchema(schema) ? value : checked.value;
}

export function readerFor(schema: Schema | undefined): (stored: unknown, record: StepRecord) => unknown {
  if (!isStandardSchema(schema)) return (stored) => stored;
  // Nothing is imported on the way, which would let a later result overtake this one.
  return async (stored, { key }) => {
    const checked = await schema['~standard'].validate(stored);
    if (!checked.issues) return checked.value;
    throw new CairnError(
      'INVALID_OUTPUT',
      `The recorded answer no longer fits its schema: ${checked.issues[0]?.message}`,
      {
        stepKey: key,
        hint: 'A resume asks for it again.',
      },
    );
  };
}
