import type { JsonSchema } from '../../core/schema/types.ts';

export interface Exchange {
  prompt: string;
  answer: string;
}

export function withSchema(prompt: string, schema: JsonSchema | undefined): string {
  if (!schema) return prompt;
  return `${prompt}\n\nGive your final answer as one JSON value that fits this JSON Schema, with no text around it:\n${JSON.stringify(schema)}`;
}

/** For an agent that has no session to hold the earlier turns. */
export function withTranscript(prompt: string, earlier: readonly Exchange[]): string {
  if (earlier.length === 0) return prompt;
  const turns = earlier.map((turn) => `<user>\n${turn.prompt}\n</user>\n<assistant>\n${turn.answer}\n</assistant>`);
  return `This is our conversation so far. You were the assistant, and what you did there is done.\n\n${turns.join('\n')}\n\n${prompt}`;
}

export function repairPrompt(problem: string, schema: JsonSchema | undefined, byCheck = false): string {
  const request = byCheck
    ? 'Look again and mend that, then send the whole answer again. Invent nothing to pass the check: withdraw what you cannot support.'
    : 'Send the whole answer again with that mended. Keep its substance, invent nothing to satisfy the schema, and do not redo the work.';
  return withSchema(`Your answer could not be used:\n${problem}\n\n${request}`, schema);
}

export function continuationPrompt(task: string | undefined): string {
  const request =
    'You were interrupted. Check what is already done, do none of it twice, and finish the task with the full final answer that it asks for.';
  return task === undefined ? request : `${request} The task was:\n\n${task}`;
}
