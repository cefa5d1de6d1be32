import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join, parse, relative, resolve } from 'node:path';
import { badUsage, CairnError } from '../core/errors.ts';
import { didYouMean } from '../core/suggest.ts';
import { shellWord } from '../core/text.ts';
import { shipped } from '../workspace/shipped.ts';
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
  summary: 'Write a starter workflow, or a copy of a built-in. It overwrites nothing.',
  fields: {
    name: { type: 'string', description: 'Its name, or the path of its file (default: review).' },
    format: {
      type: 'string',
      enum: Object.keys(FORMATS) as Format[],
      description:
        'A module in TypeScript (the default) or JavaScript, a plain script, a Claude Code script, or a graph.',
    },
    from: { type: 'string', description: 'The built-in workflow or example to copy, whose name is then the default.' },
  },
  positional: ['name'],
  async handle({ name: chosen, format, from }, { store }) {
    const original = from === undefined ? undefined : await findOriginal(from);
    const given = chosen ?? original?.name ?? 'review';
    const implied = FORMAT_OF_EXTENSION[extname(given).toLowerCase()];
    if (original && [format, implied].some((asked) => asked && asked !== 'ts'))
      throw badUsage(
        `${original.name} is TypeScript, and cannot be copied as another format.`,
        'Leave out --format, and give a name or a path that ends in .ts.',
      );
    const { template, folder, extension } = FORMATS[format ?? implied ?? 'ts'];
    const name = implied ? parse(given).name : given;
    if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(name))
      throw badUsage(
        `"${name}" cannot be the name of a workflow.`,
        'Use letters, digits and dashes, or give a path that ends in .ts, .mjs, .yaml, .json or .md.',
      );
    const file = implied ? resolve(store.cwd, given) : join(store.root, folder, name + extension);
    if (original) copy(original, name, file);
    else writeNew(file, readFileSync(shipped('templates', template), 'utf8').replaceAll('starter-name', name));
    return { name, file, next: `cairn run ${shellWord(implied ? relative(store.cwd, file) : name)} --mock` };
  },
});

async function findOriginal(reference: string) {
  const { builtIns, named } = await import('../formats/catalog.ts');
  const entries = [...builtIns(), ...builtIns('examples')];
  const found = named(reference, entries);
  if (found) return found;
  const names = entries.map(({ name }) => name);
  throw new CairnError('UNKNOWN_WORKFLOW', `There is no built-in workflow or example "${reference}".`, {
    hint: `${didYouMean(reference, names)}There are: ${names.join(', ')}.`,
  });
}

/** The sandbox profiles that it names from its own folder go with it. */
function copy(original: { name: string; file: string }, name: string, file: string): void {
  const text = readFileSync(original.file, 'utf8');
  writeNew(file, text.replace(`name: '${original.name}'`, `name: '${name}'`));
  for (const [profile] of text.matchAll(/(?<=')[\w-]+\.json(?=')/g)) {
    const [source, target] = [join(dirname(original.file), profile), join(dirname(file), profile)];
    if (existsSync(source) && !existsSync(target)) writeNew(target, readFileSync(source, 'utf8'));
  }
}
