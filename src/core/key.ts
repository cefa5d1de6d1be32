import { hash } from 'node:crypto';
import { CairnError } from './errors.ts';
import { escapeRegExp } from './text.ts';

const MAX_DEPTH = 200;

export function digest(content: string | Uint8Array): string {
  return hash('sha256', content).slice(0, 20);
}

/**
 * One text for each distinct value, whatever the order of its keys. Step keys are digests of it, so its output is
 * part of the stored format. `normalize` takes out of each string what must not count.
 */
export function canonical(value: unknown, normalize: (text: string) => string = String, depth = 0): string {
  if (typeof value === 'string') return JSON.stringify(normalize(value));
  if (typeof value === 'function') return `function ${canonical(String(value), normalize)}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (depth > MAX_DEPTH) {
    throw new CairnError(
      'NOT_JSON',
      `A value that identifies a step is circular, or nested more than ${MAX_DEPTH} deep.`,
      {
        hint: 'Pass plain data as deps, pipeline items and input.',
      },
    );
  }

  if (Array.isArray(value)) {
    // Every step comes through here, and a loop makes less garbage than `map` and `join`.
    let items = '';
    for (let index = 0; index < value.length; index++)
      items += (index > 0 ? ',' : '') + canonical(value[index], normalize, depth + 1);
    return `[${items}]`;
  }
  const inner = (item: unknown) => canonical(item, normalize, depth + 1);
  if (value instanceof Map || value instanceof Set) return `entries ${inner([...value])}`;
  if (value instanceof RegExp || value instanceof Error) return `object ${inner(String(value))}`;
  if (ArrayBuffer.isView(value)) return digest(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  if ('toJSON' in value && typeof value.toJSON === 'function') return inner(value.toJSON());

  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  fields.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${fields.map(([key, item]) => `${inner(key)}:${inner(item)}`).join()}}`;
}

/** Matches where a project is or was, and the folders of its worktrees. */
export function locations(roots: string[], stateDirs: string[] = []): RegExp {
  const worktrees = stateDirs.map((dir) => String.raw`${escapeRegExp(dir)}[\\/]runs[\\/]\d+[\\/]worktrees[\\/][\w-]+`);
  const longestFirst = roots.toSorted((a, b) => b.length - a.length).map(escapeRegExp);
  return new RegExp(String.raw`(?<![\w.-])(?:${[...worktrees, ...longestFirst].join('|')})(?![\w-]|\.\w)`, 'g');
}

export function withUnixNewlines(text: string): string {
  return text.replaceAll('\r\n', '\n');
}
