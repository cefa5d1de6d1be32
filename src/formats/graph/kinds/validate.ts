import { z } from 'zod';
import { CairnError } from '../../../core/errors.ts';
import type { JsonSchema } from '../../../core/schema/types.ts';
import { validateJson } from '../../../core/schema/validate-json.ts';
import { jsonSchema } from '../fields.ts';
import { kind } from '../kind.ts';
import { record } from './record.ts';

export const validate = kind({
  fields: {
    validate: z.unknown().describe('A value to check. The output is that value, with the defaults of `schema`.'),
    schema: jsonSchema.describe('The JSON Schema that it must fit.'),
  },
  verbatim: ['schema'],
  run: (step, { label }) => record({ label, identity: step }, () => ({ output: fitted(step.schema, step.validate) })),
});

export function fitted(schema: JsonSchema, value: unknown): unknown {
  const checked = validateJson(schema, value);
  if ('value' in checked) return checked.value;
  throw new CairnError(
    'INVALID_OUTPUT',
    `The value does not fit its schema: ${checked.problems.slice(0, 20).join('; ')}`,
  );
}
