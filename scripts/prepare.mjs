// Builds what is shipped. npm runs this before it packs, and when it installs Cairn from git.
import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies, node, npm, root } from './setup.mjs';

installDependencies();
rmSync(join(root, 'dist'), { recursive: true, force: true });
npm('run', '--silent', '--global=false', 'build');
node('node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json');
chmodSync(join(root, 'dist/cli.js'), 0o755);
