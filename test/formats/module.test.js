import { expect, test } from 'vitest';
import { flow, projectWithAgent } from '../cli/fixtures.js';

const asWindowsSaves = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;

test('a module runs with no node_modules, however its files were saved', async () => {
  const imports = `import { type Size, Kind } from './lib/kinds.js';
import { fromIndex } from './lib';
import data from './données.json' with { type: 'json' };
import old from './old.cjs';
import { older } from './older.js';
`;
  const body = `const size: Size = data.size;
const { late } = await import('./late #1.mjs');
return [Kind.Big, fromIndex, size, old.name, older, late, \`a\nb\`];`;
  const files = {
    'flow.ts': imports + flow(body),
    'lib/kinds.ts': `export type Size = number;\nexport enum Kind { Big = 'big' }`,
    'lib/index.ts': `export const fromIndex = 'index' as const;`,
    'données.json': '{\n"size": 3\n}',
    'old.cjs': `module.exports = { name: require('node:path').basename(__filename) };`,
    'older.js': `'use strict';\nexports.older = 'older';`,
    'late #1.mjs': `export const late = 'late';`,
  };
  const project = projectWithAgent(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`my flöws/${name}`, asWindowsSaves(text)])),
  );
  const { json, stderr } = await project.cairn('run', 'my flöws/flow.ts', '--json');
  expect(json).toMatchObject({ error: null, output: ['big', 'index', 3, 'old.cjs', 'older', 'late', 'a\nb'] });
  expect(stderr).not.toContain('Warning');
});

test("with no node_modules, Zod and its subpaths are Cairn's, and their schemas mix", async () => {
  const project = projectWithAgent({
    'flow.ts': `import { workflow } from 'cairnflow';
import whole, { z } from 'zod';
import { string } from 'zod/v4';
const input = z.object({ size: whole.number().default(3), name: string() });
export default workflow({ name: 'flow', input }, async (given) => given);`,
  });
  expect((await project.json('run', 'flow.ts', '--name', 'Ada')).output).toEqual({ size: 3, name: 'Ada' });
});

test('an edit of an imported file is an edit, and other line endings are not', async () => {
  const project = projectWithAgent({
    'flow.ts': `import { count } from './count.ts';\n${flow(`return step('count', () => count());`)}`,
    'count.ts': 'export const count = () => 1;\n',
  });
  await project.cairn('run', 'flow.ts');
  project.write('count.ts', asWindowsSaves(project.read('count.ts')));
  expect(await project.json('resume', 'last')).toMatchObject({ output: 1, counts: { reused: 1 } });
  project.edit('count.ts', '1', '2');
  expect(await project.json('resume', 'last')).toMatchObject({ output: 2, counts: { ran: 1 } });
});

test('the packages of the project are found, those that can only be imported too', async () => {
  const project = projectWithAgent({
    'node_modules/@my/esm/package.json': { type: 'module', exports: { import: './main.js' } },
    'node_modules/@my/esm/main.js': `export default 'installed';`,
    'flow.js': `import word from '@my/esm';\nimport { sep } from 'path';\nexport default () => word + sep;`,
  });
  expect((await project.cairn('run', 'flow.js')).stdout).toBe('installed/\n');
});

test('list runs no code, and shows a broken file without failing', async () => {
  const project = projectWithAgent({
    'workflows/a.ts': `throw new Error('ran');\n${flow('', `description: 'Does it.'`)}`,
    'workflows/helper.ts': 'export const one = 1;',
    'workflows/broken.js': 'const = 1;',
  });
  expect((await project.json('list')).filter(({ builtIn }) => !builtIn)).toMatchObject([
    { name: 'flow', description: 'Does it.' },
    { name: 'broken', error: { code: 'SYNTAX_ERROR' } },
  ]);
});
