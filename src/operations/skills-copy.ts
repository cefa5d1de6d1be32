import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { CairnError, toErrorData } from '../core/errors.ts';
import { withUnixNewlines } from '../core/key.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import { isFile, readText } from '../workspace/text-file.ts';

/** The hash of each file as Cairn wrote it. It tells a copy of an older version from one that someone has edited. */
const RECEIPT = '.cairn-installed';

type CopyStatus = 'absent' | 'current' | 'outdated' | 'changed';

/** How the copy of a skill differs from its source. `changed` lists the files whose content an install would lose. */
export function compareCopy(source: string, dir: string): { status: CopyStatus; changed: string[] } {
  const files = filesOf(source);
  if (!files.some((file) => existsSync(join(dir, file)))) return { status: 'absent', changed: [] };
  const receipt = isFile(join(dir, RECEIPT)) ? readText(join(dir, RECEIPT)) : '';
  const differing = files.filter((file) => hashOf(join(dir, file)) !== hashOf(join(source, file)));
  const changed = differing
    .filter((file) => existsSync(join(dir, file)) && !receipt.includes(receiptLine(dir, file)))
    .map((file) => join(dir, file));
  return { status: changed.length > 0 ? 'changed' : differing.length > 0 ? 'outdated' : 'current', changed };
}

/** Other files in the folder stay. */
export function writeCopy(source: string, dir: string): void {
  const files = filesOf(source);
  try {
    for (const file of files) replaceFile(join(dir, file), readFileSync(join(source, file)));
    replaceFile(join(dir, RECEIPT), files.map((file) => `${receiptLine(source, file)}\n`).join(''));
  } catch (error) {
    throw new CairnError('BAD_USAGE', `${dir} cannot be written: ${toErrorData(error).message}`, {
      hint: 'Check the path and its permissions, or choose another folder with --dir.',
    });
  }
}

function filesOf(source: string): string[] {
  return globSync('**', { cwd: source }).sort();
}

function receiptLine(dir: string, file: string): string {
  return `${hashOf(join(dir, file))}  ${file}`;
}

/** The line endings and byte order mark that git or an editor may add are no change. */
function hashOf(file: string): string | undefined {
  if (!isFile(file)) return undefined;
  const text = withUnixNewlines(new TextDecoder().decode(readFileSync(file)));
  return createHash('sha256').update(text).digest('hex');
}
