import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { cleanUp } from './clean-up.js';

/** A folder that lasts for the current test. */
export function temporaryDir(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'real-')));
  cleanUp(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return writeFiles(dir, files);
}

/** Each value is text, or is written as JSON. */
export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return dir;
}
