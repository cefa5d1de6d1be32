import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join, parse, relative, resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import { shellWord } from '../core/text.ts';
import { writeNew } from './new-file.ts';
import { operation } from './operation.ts';

/** The template of each format, and the folder in which `cairn run NAME` finds it. */
const FORMATS = {
  ts: { template: 'module.js', folder: 'workflows', extension: '.ts' },
  js: { template: 'module.js', folder: 'workflows', extension: '.mjs' },
  script: { template: 'script.js', folder: 'workflows', extension: '.mjs' },
  claude: { template: 'claude.js.txt', folder: '.claude/workflows', extension: '.js' },
  yaml: { template: 'graph.yaml', folder: 'workflows', extension: '.yaml' },
  json: { template: 'graph.json', folder: 'workflows', extension: '.json' },
  markdown: { template: 'graph.md', folder: 'workflows', extension: '.md' },
};

type Format = keyof typeof FORMATS;

const FORMAT_OF_EXTENSION: Record<string, Format> = {
  '.ts': 'ts',
  '.mts': 'ts',
  '.js': 'js',
  '.mjs': 'js',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.json': 'json',
  '.md': 'markdown',
};

export const init = operation({
  summary: 'Write a starter workflow. It overwrites nothing.',
  fields: {
    name: { type: 'string', description: 'Its name, or the path of its file (default: review).' },
    format: {
      type: 'string',
      enum: Object.keys(FORMATS) as Format[],
      description:
        'A module in TypeScript (the default) or JavaScript, a plain script, a Claude Code script, or a graph.',
    },
  },
  positional: ['name'],
  async handle({ name: given = 'review', format }, { store }) {
    const implied = FORMAT_OF_EXTENSION[extname(given).toLowerCase()];
    const { template, folder, extension } = FORMATS[format ?? implied ?? 'ts'];
    const name = implied ? parse(given).name : given;
    if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(name)) {
      throw new CairnError('BAD_USAGE', `"${name}" cannot be the name of a workflow.`, {
        hint: 'Use letters, digits and dashes, or give a path that ends in .ts, .mjs, .yaml, .json or .md.',
      });
    }
    const file = implied ? resolve(store.cwd, given) : join(store.root, folder, name + extension);
    const packageDir = dirname(createRequire(import.meta.url).resolve('cairnflow/package.json'));
    const text = readFileSync(join(packageDir, 'templates', template), 'utf8').replaceAll('starter-name', name);
    writeNew(file, text);
    return { name, file, next: `cairn run ${shellWord(implied ? relative(store.cwd, file) : name)} --mock` };
  },
});
