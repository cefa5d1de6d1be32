import { statfsSync } from 'node:fs';
import { CairnError } from '../core/errors.ts';

/** A program that runs out of space removes what it had half written, so it seldom leaves none at all. */
const SCRAPS_BYTES = 256 * 1024;

/** For a failure that may not name its cause. */
export function isDiskFull(dir: string): boolean {
  try {
    const { blocks, bfree, bavail, bsize } = statfsSync(dir);
    // Some network file systems report no size at all.
    return blocks > 0 && (process.getuid?.() === 0 ? bfree : bavail) * bsize < SCRAPS_BYTES;
  } catch {
    return false;
  }
}

export function diskFull(path: string, cause?: unknown): CairnError {
  return new CairnError('DISK_FULL', `The disk that holds ${path} is full.`, {
    hint: 'Free some space. Every step that finished before this is kept.',
    cause,
  });
}
