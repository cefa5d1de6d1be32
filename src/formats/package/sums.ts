import { hash } from 'node:crypto';

/** Lists every other file of a package, as `sha256sum` would. */
export const SUMS_FILE = 'cairn.sha256';

/** The content of each file, by its path in the package. No `Buffer`: users see this type, and may lack Node's. */
export type Contents = Map<string, { data: Uint8Array; executable: boolean }>;

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

export function sumsOf(contents: Contents): string {
  const paths = [...contents.keys()].filter((path) => path !== SUMS_FILE).sort();
  return paths.map((path) => `${sha256(contents.get(path)!.data)}  ${path}\n`).join('');
}

export function parseSums(text: string): Map<string, string> {
  const lines = text.split('\n').filter(Boolean);
  return new Map(lines.map((line) => [line.slice(66), line.slice(0, 64)]));
}

/** The first way in which `found` is not what `listed` says, naming the file. */
export function firstDifference(listed: Map<string, string>, found: Map<string, string>): string | undefined {
  for (const [path, sum] of listed) {
    if (!found.has(path)) return `${path} is missing`;
    if (found.get(path) !== sum) return `${path} has changed`;
  }
  const added = [...found.keys()].find((path) => !listed.has(path));
  return added && `${added} was added`;
}
