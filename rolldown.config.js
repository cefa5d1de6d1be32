import { isAbsolute } from 'node:path';
import { defineConfig } from 'rolldown';

export default defineConfig({
  input: {
    index: 'src/index.ts',
    script: 'src/script.ts',
    cli: 'src/cli/main.ts',
    background: 'src/cli/background.ts',
    hooks: 'src/formats/module/hooks.ts',
    watchdog: 'src/process/watchdog.ts',
  },
  platform: 'node',
  external: (id) => !id.startsWith('.') && !isAbsolute(id) && !id.startsWith('src/'),
  output: { dir: 'dist', chunkFileNames: 'chunks/[name]-[hash].js' },
});
