import { expect, test } from 'vitest';
import { $, withGraph } from './support.js';

const DATA = $('env.DATA');
const problemsOf = async (step, more) => (await withGraph({ steps: [{ id: 'a', ...step }], ...more })).problems();

test.each([
  [{ run: ['bash', '-o', 'pipefail', '-c', DATA] }],
  [{ run: ['sh', $('env.FLAGS'), '-c', DATA] }],
  [{ run: ['node', `--eval=${DATA}`] }],
  [{ run: ['cmd', '/d', '/c', 'echo', DATA] }],
  [{ program: ['sh', '-c', DATA], prompt: '', request: {} }],
  [{ tool: 'look', server: { command: 'sh', args: ['-c', DATA] } }],
  [{ value: 1 }, { mcp: { own: { command: 'node', args: ['-e', DATA] } } }],
])('data that would run as code is refused: %j', async (step, more) => {
  expect(await problemsOf(step, more)).toEqual([expect.stringContaining('would run as code')]);
});

test.each([
  [['node', 'serve.js', '-p', DATA]],
  [['bash', 'deploy.sh', '-c', DATA]],
  [['sh', '-c', 'echo "$1"', 'sh', DATA]],
  [`echo '${$("'${{'")} github.sha }}'`],
])('data that stays data passes: %j', async (run) => {
  expect(await problemsOf({ run })).toEqual([]);
});
