import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { badUsage, toErrorData } from '../../core/errors.ts';
import { withUnixNewlines } from '../../core/key.ts';
import { replaceFile } from '../../workspace/replace-file.ts';
import { isFile, readText } from '../../workspace/text-file.ts';

/** The hash of each file as Cairn wrote it. It tells a copy of an older version from one that someone has edited. */
const RECEIPT = '.cairn-installed';

/** The content of each file of a skill, by its path. */
export type SkillFiles = Map<string, Uint8Array>;

type CopyStatus = 'absent' | 'current' | 'outdated' | 'changed';

/** How the copy of a skill differs from its source. `changed` lists the files whose content an install would lose. */
export function compareCopy(source: SkillFiles, dir: string): { status: CopyStatus; changed: string[] } {
  const files = [...source.keys()];
  if (!files.some((file) => existsSync(join(dir, file)))) return { status: 'absent', changed: [] };
  const receipt = isFile(join(dir, RECEIPT)) ? readText(join(dir, RECEIPT)) : '';
  const hashAt = (file: string) => (isFile(join(dir, file)) ? hashOf(readFileSync(join(dir, file))) : undefined);
  const differing = files.filter((file) => hashAt(file) !== hashOf(source.get(file)!));
  const changed = differing
    .filter((file) => existsSync(join(dir, file)) && !receipt.includes(`${hashAt(file)}  ${file}`))
    .map((file) => join(dir, file));
  return { status: changed.length > 0 ? 'changed' : differing.length > 0 ? 'outdated' : 'current', changed };
}

/** Other files in the folder stay. */
export function writeCopy(source: SkillFiles, dir: string): void {
  try {
    for (const [file, content] of source) replaceFile(join(dir, file), content);
    replaceFile(join(dir, RECEIPT), [...source].map(([file, content]) => `${hashOf(content)}  ${file}\n`).join(''));
  } catch (error) {
    throw badUsage(
      `${dir} cannot be written: ${toErrorData(error).message}`,
      'Check the path and its permissions, or choose another folder with --dir.',
    );
  }
}

/** The line endings and byte order mark that git or an editor may add are no change. */
function hashOf(content: Uint8Array): string {
  const text = withUnixNewlines(new TextDecoder().decode(content));
  return createHash('sha256').update(text).digest('hex');
}
