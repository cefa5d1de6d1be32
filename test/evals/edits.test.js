import { expect, test } from 'vitest';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';

const suite = (check) => `workflow: flows/solve.yaml\ncases:\n  - name: sum\n    checks: [${check}]\n`;

function withSuite() {
  const files = {
    'flows/solve.yaml': 'steps:\n  - id: work\n    agent: Add\n    skills: [sums]\n    sandbox: reader.json\n',
    'flows/skills/sums/SKILL.md': 'Count on your fingers.',
    'flows/reader.json': '{ "extends": "readonly" }',
    'evals/solve.yaml': suite('{ contains: five }'),
  };
  return createHarness({ files, answer: () => 'four' });
}

test('an edited check is scored on the answers that were paid for', async () => {
  const h = await withSuite();
  expect((await h.sdk.evalScore('solve')).score).toBe(0);
  h.write('evals/solve.yaml', suite('{ contains: four }, { run: grep four }'));
  expect([(await h.sdk.evalScore('solve')).score, h.turns.length]).toEqual([1, 1]);
});

test('a case finds the skill and the profile beside its workflow, and an edit of the skill makes it stale', async () => {
  const h = await withSuite();
  expect((await h.sdk.evalScore('solve')).variants[0].cases[0].status).toBe('succeeded');
  h.write('flows/skills/sums/SKILL.md', 'Guess.');
  expect((await h.sdk.evalGate('solve')).stale).toBe(true);
  await h.sdk.evalScore('solve');
  expect(h.turns).toHaveLength(2);
});

test('a case leaves the files alone when the project is one folder of a repository', async () => {
  const project = createProject({
    'app/cairn.config.json': '{}',
    'app/flows/solve.yaml': 'steps:\n  - id: work\n    run: touch made\n',
    'app/evals/solve.yaml': suite('{ run: test -e made }'),
  });
  const { score } = await project.json('eval', 'score', 'solve', '--cwd', 'app');
  expect([score, project.exists('app/made')]).toEqual([1, false]);
});
