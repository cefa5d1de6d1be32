import { valueAtDots } from '../core/dotted-path.ts';
import { CairnError } from '../core/errors.ts';
import type { RunOptions } from '../core/events.ts';
import { paragraphs } from '../core/text.ts';
import { DATA_RULE, fence } from '../patterns/fence.ts';
import type { Secrets } from '../process/secrets.ts';

/** The run that a trigger starts. */
export interface Job {
  /** The workflow, as a run stores its file. A job has this or `prompt`. */
  file?: string;
  prompt?: string;
  input?: unknown;
  /** For each input that an event gives, its path in the payload. The empty path is all of it. */
  fromEvent?: Record<string, string>;
  options: RunOptions;
  /** The variables whose values were taken out of it. */
  secrets?: string[];
}

/** Runs a bare prompt. The prompt is its input, so no text of it is ever read as an expression. */
export const PROMPT_WORKFLOW = `name: prompt
inputs:
  prompt: string
steps:
  - id: prompt
    agent: \${{ inputs.prompt }}
`;

/** The input of one run. `payload` is JSON. */
export function inputOf({ prompt, input, fromEvent = {} }: Job, payload: string | undefined): unknown {
  if (prompt !== undefined)
    return { prompt: payload === undefined ? prompt : paragraphs(prompt, fence('The event', payload), DATA_RULE) };
  const paths = Object.entries(fromEvent);
  if (payload === undefined || paths.length === 0) return input;
  const event: unknown = JSON.parse(payload);
  return { ...(input as object), ...Object.fromEntries(paths.map(([name, path]) => [name, valueAtDots(event, path)])) };
}

export function withSecretsMasked(job: Job, secrets: Secrets): Job {
  return { ...secrets.maskData(job), secrets: secrets.namesIn(JSON.stringify(job)) };
}

export function withSecretsRestored(job: Job, secrets: Secrets): Job {
  const json = secrets.unmaskJson(JSON.stringify(job), job.secrets ?? [], (name) => {
    throw new CairnError('MISSING_SECRET', `The input holds the value of ${name}, which is not set here.`, {
      hint: `Set ${name} for the process that starts the runs.`,
    });
  });
  return JSON.parse(json);
}
