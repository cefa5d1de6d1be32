import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { createProject, isAlive, until } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel } from '../harness/model.js';

const FLOW = `import { agent } from 'cairnflow';
export default () => agent('Do the long job.', { sandbox: 'none', schema: { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] } });`;

const sessionsOf = (cwd) =>
  globSync('.copilot/session-state/*/events.jsonl', { cwd, absolute: true })
    .map((file) => readFileSync(file, 'utf8'))
    .join();

test.each(Object.keys(clis))(
  '%s: a SIGKILL of Cairn ends the tool, and a resume goes on in the same conversation',
  async (agent) => {
    const project = createProject({ 'flow.mjs': FLOW });
    const pidFile = project.outside('pid');
    const model = await startModel(({ text }) => {
      if (text.includes('could not be used')) return '{"n": 1}';
      return text.includes('You were interrupted')
        ? '{"n": "one"}'
        : clis[agent].shell(`echo $$ > ${pidFile}; exec sleep 600`);
    });
    project.env = clis[agent].env(model.url);

    const first = project.start('run', 'flow.mjs', '--agent', agent);
    const [pid] = await until(() => project.lines(pidFile).length > 0 && project.lines(pidFile));
    await until(async () => (await project.json('logs', 'last')).some(({ checkpoint }) => checkpoint?.begun));
    // Copilot writes its session a moment after it has acted.
    if (agent === 'copilot') await until(() => sessionsOf(project.env.HOME).includes('Do the long job'));
    first.kill('SIGKILL');
    await until(() => !isAlive(pid));

    expect(await project.json('resume', 'last')).toMatchObject({ status: 'succeeded', output: { n: 1 } });
    expect(model.bodies.at(-1)).toMatch(/Do the long job.*You were interrupted.*could not be used/s);
  },
);
