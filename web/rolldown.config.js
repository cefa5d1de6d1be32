import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { globSync } from 'tinyglobby';
import { licences } from '../scripts/licences.mjs';

const COPIED = [
  'web/index.html',
  'web/icon.svg',
  'node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2',
  'node_modules/@fontsource-variable/jetbrains-mono/files/jetbrains-mono-latin-wght-normal.woff2',
];

/** All that is no script: the page, its fonts, and every style sheet below web/ as one. */
const assets = {
  name: 'assets',
  generateBundle() {
    const emit = (fileName, source) => this.emitFile({ type: 'asset', fileName, source });
    const read = (file) => readFileSync(file, 'utf8');
    const sheets = ['styles', 'components', 'shell', 'views'].flatMap((dir) => globSync(`web/${dir}/**/*.css`).sort());

    for (const file of COPIED) emit(basename(file), readFileSync(file));
    emit('style.css', sheets.map(read).join('\n'));
  },
};

export default {
  input: 'web/main.tsx',
  platform: 'browser',
  transform: { define: { 'process.env.NODE_ENV': '"production"' } },
  checks: { moduleLevelDirective: false },
  plugins: [assets, licences(COPIED)],
  output: { dir: 'dist/web', minify: true, comments: false },
};
