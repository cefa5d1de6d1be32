// A fenced block with title="PATH" is a file of its page's project, and is run if it is a script or YAML.
// After the title, args="..." adds arguments, exit=N expects that exit code, and skip-run marks a supporting file.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.js';
import { PAGES, tokensOf } from './pages.js';

const RUNNABLE = /\.([cm]?[jt]s|ya?ml)$/;

const examples = PAGES.flatMap(examplesIn);

test('the docs have examples to run', () => {
  expect(examples).not.toEqual([]);
});

for (const { page, files, title, text, args = '', exit = 0 } of examples) {
  test(`${page}: ${title}`, async () => {
    // A page may show several versions of one file.
    const project = createProject({ ...files, [title]: text });
    const { exitCode, stderr } = await (/\bopenCairn\(/.test(text)
      ? runProgram(project, title, split(args))
      : project.cairn('run', title, '--mock', ...split(args)));
    expect(exitCode, stderr).toBe(Number(exit));
  });
}

function examplesIn(page) {
  const blocks = tokensOf(page, 'code')
    .filter(({ lang = '' }) => lang.includes('title="'))
    .map(({ lang, text }) => ({ ...attributesOf(lang), text: `${text}\n` }));
  const files = Object.fromEntries(blocks.map(({ title, text }) => [title, text]));
  return blocks
    .filter((block) => (RUNNABLE.test(block.title) || 'exit' in block) && !('skip-run' in block))
    .map((block) => ({ ...block, page, files }));
}

function attributesOf(info) {
  return Object.fromEntries(split(info).map((word) => word.split(/=(.*)/, 2)));
}

/** Unlike `cairn run`, plain Node needs the packages installed. */
function runProgram(project, file, args) {
  mkdirSync(project.outside('node_modules'));
  symlinkSync(REPOSITORY, project.outside('node_modules/cairnflow'));
  symlinkSync(join(REPOSITORY, 'node_modules/zod'), project.outside('node_modules/zod'));
  project.write(project.outside('package.json'), { type: 'module' });
  return project.spawn(process.execPath, [file, ...args]).done;
}
