import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { REPOSITORY } from '../support/project.js';

/** Builds a copy of the product, so that a long run is safe from edits and a sabotage from the source. */
export function buildCopy(sabotage) {
  const dir = mkdtempSync(join(tmpdir(), 'cairn-chaos-'));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  const filter = (path) => !/(?:^|\/)node_modules$|^(?:\.git|\.cairn|dist|test)$/.test(relative(REPOSITORY, path));
  cpSync(REPOSITORY, dir, { recursive: true, filter });
  symlinkSync(join(REPOSITORY, 'node_modules'), join(dir, 'node_modules'));
  if (sabotage) {
    const { file, from, to } = sabotage;
    const source = readFileSync(join(dir, file), 'utf8');
    if (!source.includes(from)) throw new Error(`${file} no longer has: ${from}`);
    writeFileSync(join(dir, file), source.replace(from, to));
  }
  execFileSync('node_modules/.bin/rolldown', ['-c'], { cwd: dir, stdio: ['ignore', 'ignore', 'inherit'] });
  return join(dir, 'dist/cli.js');
}
