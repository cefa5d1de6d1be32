import { CairnError } from '../core/errors.ts';
import type { History } from '../core/history.ts';
import type { Journal } from '../journal/journal.ts';
import type { Secrets } from '../process/secrets.ts';

/** The files that were last loaded under `name`. A run that continues by itself runs these, whatever is on disk. */
export function storedFiles(journal: Journal, history: History, secrets: Secrets, name: string) {
  const event = history.sources.get(name);
  return event && (storedValue(journal, event, secrets) as Record<string, string> | undefined);
}

/** The input or source beside an event, with the secrets that were taken out of it put back. */
export function storedValue(journal: Journal, event: { seq: number; secrets?: string[] }, secrets: Secrets): unknown {
  const json = journal.value(event.seq);
  return json === undefined ? undefined : restoreSecrets(json, event.secrets, secrets);
}

export function restoreSecrets(json: string, names: string[] | undefined, secrets: Secrets): unknown {
  const refuse = (name: string): never => {
    throw new CairnError(
      'MISSING_VARIABLE',
      `The run was given the value of ${name}, which is a secret and was not stored.`,
      {
        hint: `Set ${name} again.`,
      },
    );
  };
  return JSON.parse(secrets.unmaskJson(json, names ?? [], refuse));
}
