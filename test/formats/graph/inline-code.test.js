import { expect, test } from 'vitest';
import { $, withGraph } from './support.js';

const DATA = $('env.DATA');
const problemsOf = async (step, more) => (await withGraph({ steps: [{ id: 'a', ...step }], ...more })).problems();

test.each([
  [{ run: ['bash', '-o', 'pipefail', '-c', DATA] }],
  [{ run: ['sh', $('env.FLAGS'), '-c', DATA] }],
  [{ run: ['node', `--eval=${DATA}`] }],
  [{ run: ['cmd', '/d', '/c', 'echo', DATA] }],
  [{ run: ['php', '-r', DATA] }],
  [{ run: ['deno', 'eval', DATA] }],
  [{ run: ['unheard-of', '-e', `print("${DATA}")`] }],
  [{ run: ['mongosh', `--eval=db.users.find(${DATA})`] }],
  [{ run: ['flock', 'lock', '-c', `echo ${DATA}`] }],
  [{ run: ['awk', '-F,', `{ print ${DATA} }`, 'table.csv'] }],
  [{ run: ['xargs', 'sed', '-i', `s/old/${DATA}/`] }],
  [{ run: ['sqlite3', 'app.db', `SELECT * FROM users WHERE id = ${DATA}`] }],
  [{ run: ['ssh', '-q', '-p', '22', 'build', 'cat', DATA] }],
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
  [['git', '-c', `user.name=The ${DATA}`, 'commit', '-m', `Fix ${DATA} (again)`]],
  [['git', 'switch', '-c', `fix/${DATA}`]],
  [['grep', '-e', DATA, 'notes']],
  [['grep', '-e', $('env.A + " (" + env.B + ")"'), 'notes']],
  [['docker', 'run', '-e', `GREETING=Hello ${DATA}`, 'image']],
  [['awk', '-v', `name=${DATA}`, '{ print name }', `logs/${DATA}.csv`]],
  [['jq', '--arg', 'name', DATA, '.[] | select(.name == $name)', DATA]],
  [['ssh', '-i', DATA, DATA, 'uptime']],
  [['rsync', '-e', 'ssh', 'dist', DATA]],
  [`echo '${$("'${{'")} github.sha }}'`],
])('data that stays data passes: %j', async (run) => {
  expect(await problemsOf({ run })).toEqual([]);
});
