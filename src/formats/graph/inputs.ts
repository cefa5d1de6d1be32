import { isRecord } from '../../core/json.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import type { JsonSchema } from '../../core/schema/types.ts';
import { validateJson } from '../../core/schema/validate-json.ts';
import type { Graph } from './model.ts';
import { type Report, reporting } from './problems.ts';

export interface Inputs {
  /** What the engine holds the input to. */
  schema: JsonSchema;
  /** The `inputs` of expressions. */
  read(given: unknown, warn: (text: string) => void): Record<string, unknown>;
}

export function compileInputs({ inputs = {}, looseInputs }: Partial<Graph>, report: Report): Inputs {
  const declared = Object.entries(inputs).map(([name, given]) => {
    const { required, ...rest }: JsonSchema = typeof given === 'string' ? { type: given } : given;
    // A list is JSON Schema's own `required`, of an input that is an object.
    const schema = typeof (required ?? true) === 'boolean' ? rest : { ...rest, required };
    reporting(report, ['inputs', name], () => {
      checkSchema(schema);
      const checked = 'default' in schema && validateJson(schema, schema.default);
      if (checked && 'problems' in checked)
        report(['inputs', name, 'default'], `It does not fit: ${checked.problems[0]}.`);
    });
    return { name, schema, isRequired: required !== false && !('default' in schema) };
  });
  const byName = (pick: (schema: JsonSchema) => unknown) =>
    Object.fromEntries(declared.map(({ name, schema }) => [name, pick(schema)]));
  const required = declared.filter(({ isRequired }) => isRequired).map(({ name }) => name);
  const strict = { type: 'object', properties: byName((schema) => schema), required };

  if (!looseInputs) {
    return {
      schema: { ...strict, additionalProperties: false },
      read: (given) => ({ ...byName(() => null), ...(given as object) }),
    };
  }
  return {
    schema: {
      type: 'object',
      properties: byName((schema) => ({ anyOf: [schema, {}], description: schema.description })),
    },
    read(given, warn) {
      const checked = validateJson(strict, given);
      if ('problems' in checked) warn(`The input does not fit its schema: ${checked.problems.join('; ')}.`);
      const value = 'value' in checked ? checked.value : given;
      return isRecord(value) ? value : {};
    },
  };
}
