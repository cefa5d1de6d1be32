import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject, REPOSITORY } from '../support/project.js';

function checkFloors(files) {
  return createProject(files, { git: false }).spawn('node', [join(REPOSITORY, 'scripts/check-floors.mjs')]).done;
}

test('imports may go down, to the right and within a folder', async () => {
  const imports = ['../core/a.ts', '../agents/a.ts', './b.ts'].map((path) => `import '${path}';`).join('\n');
  expect(await checkFloors({ 'src/engine/a.ts': imports })).toMatchObject({ exitCode: 0, stderr: '' });
});

test.each([
  ['src/core/a.ts', "\nimport type { A } from '../engine/a.ts';", ':2: core may not import ../engine/a.ts'],
  ['src/agents/a.ts', "export * from '../engine/a.ts';", ':1: agents may not import'],
  ['src/steps/agent/a.ts', "await import('../../formats/a.ts');", ':1: steps may not import'],
  ['src/server/a.ts', "import '../sdk.ts';", ':1: server may not import'],
  ['src/attic/a.ts', '', ': attic is on no floor'],
])('%s is refused', async (file, text, problem) => {
  expect(await checkFloors({ [file]: text })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(file + problem),
  });
});
