import { plainJson } from '../core/json.ts';
import { onDemand } from '../core/library.ts';

export const yaml = onDemand<typeof import('js-yaml')>('js-yaml');

/** With no folded lines, and no aliases. */
export function toYaml(value: unknown): string {
  return yaml().dump(plainJson(value), { lineWidth: -1 });
}
