import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineConfig } from 'rolldown';
import { licences } from './scripts/licences.mjs';
import web from './web/rolldown.config.js';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** What is loaded together. Each takes these files, and all that they import and no earlier chunk has. */
const CHUNKS = {
  engine: ['index.ts'],
  operations: ['operations/index.ts'],
  commands: ['cli/respond.ts', 'cli/program.ts', 'cli/errors.ts'],
  hooks: ['formats/module/hooks.ts'],
  schemas: ['core/schema/validate.ts', 'core/schema/validate-json.ts'],
  formats: ['formats/load.ts'],
  processes: ['process/supervise.ts', 'workspace/snapshots.ts'],
  attempts: ['steps/agent/call.ts', 'steps/agent/preflight.ts', 'executors/confinement.ts', 'executors/needs.ts'],
};

/** Importing a built-in module runs all its lazy getters, which loads streams, Web Crypto and more at every start. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  transform: {
    filter: { id: /\.ts$/ },
    handler: (code) =>
      code.replace(/^import \{([^}]+)\} from '(node:.+)';$/gm, (_line, list, id) => {
        const names = list.split(',').filter((name) => !/^\s*(?:type |$)/.test(name));
        return `const { ${names.join().replaceAll(' as ', ': ')} } = process.getBuiltinModule('${id}');`;
      }),
  },
};

const node = defineConfig({
  input: {
    index: 'src/index.ts',
    script: 'src/script.ts',
    patterns: 'src/patterns/index.ts',
    cli: 'src/cli/main.ts',
    background: 'src/cli/background.ts',
    'stand-in': 'src/cli/stand-in.ts',
    errand: 'src/mcp/errand.ts',
    'board-server': 'src/mcp/board-server.ts',
    hooks: 'src/formats/module/hooks.ts',
    watchdog: 'src/process/watchdog.ts',
    sucrase: 'sucrase',
    zod: 'zod',
  },
  platform: 'node',
  resolve: { mainFields: ['module', 'main'] },
  // What is in devDependencies is bundled. So is Zod, which stays a dependency for workflows that import a subpath.
  external: (id) =>
    id !== 'zod' &&
    Object.keys({ ...dependencies, ...peerDependencies }).some((name) => `${id}/`.startsWith(`${name}/`)),
  plugins: [lazyBuiltins, licences()],
  checks: { ineffectiveDynamicImport: false },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: 'dist',
    comments: false,
    // One other character would make V8 read a whole file as UTF-16.
    charset: 'ascii',
    chunkFileNames: 'chunks/[name]-[hash].js',
    // Each file costs Node a third of a millisecond, and far more once it has module hooks.
    codeSplitting: {
      groups: Object.entries(CHUNKS).map(([name, files]) => ({
        name,
        test: (id) => files.some((file) => id === resolve('src', file)),
      })),
    },
  },
});

export default [node, web];
