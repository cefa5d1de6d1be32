import { CairnError } from '../core/errors.ts';
import type { Wait } from '../core/events.ts';
import type { Json } from '../core/json.ts';
import { validate } from '../core/schema/validate.ts';

/** The value to record, if it fits the wait's schema. */
export async function checkValue({ schema, label }: Wait, value: unknown): Promise<Json | undefined> {
  if (schema === null) return value as Json;
  const checked = await validate(schema as {}, value === undefined ? Object(schema).default : value);
  if ('value' in checked) return checked.value as Json;
  throw new CairnError('INVALID_DECISION', `That value does not fit "${label}": ${checked.problems.join('; ')}`, {
    hint: `It must fit the schema ${JSON.stringify(schema)}.`,
  });
}

/** A typed answer is taken as text if that fits, and else as JSON. Choices match in any letter case. */
export async function readTyped(wait: Wait, text: string | undefined): Promise<Json | undefined> {
  if (text === undefined) return checkValue(wait, undefined);
  const choice = wait.choices.includes(text)
    ? text
    : wait.choices.find((each) => each.toLowerCase() === text.toLowerCase());
  return checkValue(wait, choice ?? text).catch((misfit: unknown) => {
    try {
      return checkValue(wait, JSON.parse(text));
    } catch {
      throw misfit;
    }
  });
}
