import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

const flow = (body) => `import { ask, CairnError, workflow } from 'cairnflow';
export default workflow({ name: 'flow' }, async () => { ${body} });`;

test.each([
  ['Mend the file.', true],
  ['Commit your work, and start a new run.', false],
])('a failure with the hint "%s" advises a resume: %s', async (hint, advisesResume) => {
  const project = createProject({ 'flow.mjs': flow(`throw new CairnError('NO', 'No.', { hint: '${hint}' });`) });
  const { stderr } = await project.cairn('run', 'flow.mjs');
  expect(stderr).toContain(hint);
  expect(stderr.includes('cairn resume')).toBe(advisesResume);
});

test('a question of several lines stays under its heading', async () => {
  const project = createProject({ 'flow.mjs': flow(String.raw`await ask('Where to?\nStaging is safe.');`) });
  const { stderr } = await project.cairn('run', 'flow.mjs');
  expect(stderr).toContain('  waiting (question) Where to?\n    Staging is safe.\n');
});
