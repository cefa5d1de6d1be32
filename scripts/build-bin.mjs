// Builds the executable for this platform into release/, with its install script and their checksums.
import { join } from 'node:path';
import { node, root } from './setup.mjs';

node('scripts/prepare.mjs');
// Only now are the packages there that this imports.
const { writeRelease } = await import('./release/folder.mjs');
const { sums } = await writeRelease(join(root, 'release'));
console.log(`${sums}\nInstall it with: sh release/install.sh release`);
