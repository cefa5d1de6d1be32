import { readFileSync } from 'node:fs';
import { defineConfig } from 'rolldown';
import { licences } from './scripts/licences.mjs';
import web from './web/rolldown.config.js';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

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
  },
  platform: 'node',
  // The two small libraries that every start needs are devDependencies, and so are bundled.
  external: (id) =>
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
    // Each file costs Node a third of a millisecond, so all that every run needs is one, and every command two more.
    codeSplitting: {
      groups: [
        { name: 'engine', test: /src[\\/]index\.ts$/ },
        { name: 'operations', test: /src[\\/]operations[\\/]index\.ts$/ },
        { name: 'commands', test: /src[\\/]cli[\\/](?:respond|program|errors)\.ts$/ },
      ],
    },
  },
});

export default [node, web];
