import { excerpt } from '../core/text.ts';
import type { Secrets } from '../process/secrets.ts';

export const MAX_NAME_LENGTH = 200;

/** The only free texts that leave the machine are names, and each goes through here. */
export function publicName(name: string, secrets: Secrets): string {
  return excerpt(secrets.mask(name), MAX_NAME_LENGTH);
}

/** The name of a `command:` or `acp:` agent goes on with its command line. */
export function publicAgent(name: string, secrets: Secrets): string {
  return publicName(name.split(':')[0]!, secrets);
}
