// Extra arguments go to Vitest: `npm test -- test/engine -t resume`.
import { installDependencies, node } from './setup.mjs';

installDependencies();
node('node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2));
