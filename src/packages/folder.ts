import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Contents } from '../formats/package/sums.ts';

export function writeContents(contents: Contents, dir: string): void {
  for (const [path, { data, executable }] of contents) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), data, { flag: 'wx', mode: executable ? 0o755 : 0o644 });
  }
}

/** Errors say `shownAs` for a folder that will be gone when they are read. */
export async function inScratchFolder<T>(shownAs: string, work: (dir: string) => Promise<T>): Promise<T> {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'cairn-package-')));
  const dir = join(base, 'package');
  try {
    mkdirSync(dir);
    return await work(dir);
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    const renamed = (text: string) => text.replaceAll(dir, () => shownAs);
    throw Object.assign(error, { message: renamed(error.message), place: error.place && renamed(error.place) });
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
}
