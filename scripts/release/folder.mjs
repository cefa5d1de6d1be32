import { createHash } from 'node:crypto';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { root } from '../setup.mjs';
import { buildExecutable } from './executable.mjs';

/** Makes `dir` a place to install from: the executable, install.sh, and the checksums of both and of `others` in it. */
export async function writeRelease(dir, others = []) {
  const executable = await buildExecutable(dir);
  const installer = join(dir, 'install.sh');
  copyFileSync(join(root, 'scripts/install.sh'), installer);
  const line = (file) => `${createHash('sha256').update(readFileSync(file)).digest('hex')}  ${basename(file)}\n`;
  const sums = [executable, installer, ...others].map(line).join('');
  writeFileSync(join(dir, 'SHA256SUMS'), sums);
  return { executable, installer, sums };
}
