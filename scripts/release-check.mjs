// A dry run of a release. It leaves the files in release/, and publishes nothing.
import { join } from 'node:path';
import { installDependencies, root } from './setup.mjs';

installDependencies();
// Only now are the packages there that this imports.
const { checkRelease } = await import('./release/check.mjs');
await checkRelease(join(root, 'release'));
