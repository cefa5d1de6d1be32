import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { bounded, MAX_OUTPUT_LENGTH } from '../../src/mcp/bounded.ts';
import { CLI, createProject, REPOSITORY } from '../support/project.js';

const GATED = `name: gated
steps:
  - { id: ship, approve: Ship it }
  - { id: where, ask: Where to, choices: [staging, live] }
`;

async function connect(project, { onElicit, ...options } = {}) {
  const capabilities = onElicit ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: 'test', version: '1' }, { capabilities, ...options });
  if (onElicit) client.setRequestHandler('elicitation/create', ({ params }) => onElicit(params));
  const faults = [];
  // oxlint-disable-next-line unicorn/prefer-add-event-listener -- the SDK has only this
  client.onerror = (error) => faults.push(error);
  const { dir: cwd, env } = project;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd, env, stderr: 'ignore' }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input = {}) =>
    JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  return { client, call, faults };
}

test('an agent plans a run and does its step, and no print of the workflow reaches the protocol', async () => {
  const project = createProject({
    'job.mjs': `import { writeSync } from 'node:fs';
import { agent, workflow } from 'cairnflow';
writeSync(1, '{"jsonrpc":');
export default workflow({ name: 'job', description: 'Old' }, () => agent('x'.repeat(100_000), { label: 'long' }));`,
  });
  const { client, call, faults } = await connect(project);
  const { tools } = await client.listTools();
  expect(tools.length).toBeLessThanOrEqual(25);
  for (const { inputSchema } of tools)
    for (const field of Object.values(inputSchema.properties)) expect(field.description).toBeTruthy();

  expect(await call('show', { subject: 'job.mjs' })).toMatchObject({ description: 'Old' });
  project.edit('job.mjs', 'Old', 'New');
  expect(await call('show', { subject: 'job.mjs' })).toMatchObject({ description: 'New' });

  const { runId: run } = await call('plan', { workflow: 'job.mjs' });
  const [{ stepKey: step, token, prompt }] = await call('dispatch', { run });
  expect(prompt).toContain('Too long');
  expect(await call('show', { subject: run, step, page: 2 })).toMatchObject({ json: expect.stringMatching(/^x+$/) });
  expect(await call('result', { run, step, token, text: 'Done' })).toMatchObject({ verdict: 'accepted' });
  expect(await call('wait', { run })).toEqual(await project.json('status', run));
  expect((await call('logs', { run })).lines.at(-1)).toBe('run succeeded');
  expect(await call('report', { run })).toContain('Done');
  expect(await call('status', { run: 'nope' })).toEqual(await project.json('status', 'nope'));
  expect(faults).toEqual([]);
});

test('a run outlives the server, and nothing lets the agent pass its gate', async () => {
  const project = createProject({
    'job.yaml': `name: job
steps:
  - { id: hold, run: "until test -e ../go; do sleep 0.05; done" }
  - { id: ship, approve: Ship it }
`,
  });
  const first = await connect(project);
  expect(await first.call('run', { workflow: 'job.yaml', id: 'r' })).toMatchObject({ runId: 'r', status: 'running' });
  await first.client.close();
  project.write(project.outside('go'), '');

  const { call } = await connect(project);
  const { waits } = await call('wait', { run: 'r' });
  for (const flag of [{ autoConfirmAll: true }, { confirm: ['ship'] }, { maxCost: 1000 }, { sandbox: 'none' }])
    expect((await call('resume', { run: 'r', ...flag })).error.code).toBe('FORBIDDEN');
  expect((await call('result', { run: 'r', step: 'ship', text: 'approve' })).error.code).toBe('NO_WAIT');
  expect((await call('ask_person', { run: 'r', answer: 'approve' })).error.code).toBe('BAD_USAGE');
  const { settled, commands } = await call('ask_person', { run: 'r' });
  expect([settled, commands[0]]).toEqual([false, `Yes: \`cairn approve r --hash ${waits[0].hash}\``]);
  expect(await call('status', { run: 'r' })).toMatchObject({ status: 'waiting', waits });
});

test.each(['legacy', { pin: '2026-07-28' }])('the person decides by elicitation (%o)', async (mode) => {
  const project = createProject({ 'gated.yaml': GATED });
  const replies = [
    { action: 'decline' },
    ...['approve', 'live'].map((answer) => ({ action: 'accept', content: { answer } })),
  ];
  const asked = [];
  const onElicit = ({ message }) => replies[asked.push(message) - 1];
  const { call } = await connect(project, { onElicit, versionNegotiation: { mode } });
  await call('run', { workflow: 'gated.yaml', id: 'r' });
  for (const settled of [false, true, true]) {
    await call('wait', { run: 'r' });
    expect(await call('ask_person', { run: 'r' })).toMatchObject({ settled });
  }
  expect(asked[1]).toContain('Ship it');
  expect(await call('wait', { run: 'r' })).toMatchObject({ status: 'succeeded' });
});

test("a step's agent has the board as tools, with its role's name and rights", async () => {
  const project = createProject({
    'cairn.config.json': { agents: { caller: { adapter: `${REPOSITORY}test/mcp/fixtures/board-caller.mjs` } } },
    'job.mjs': `import { board, workflow } from 'cairnflow';
import { role } from 'cairnflow/patterns';
const scout = role({ name: 'scout', using: 'caller', boardTools: true, board: { write: ['fact'] } });
export default workflow({ name: 'job' }, async () => ({ said: await scout.agent('Look'), read: await board.read() }));`,
  });
  const { output, error } = await project.json('run', 'job.mjs');
  expect(error).toBeNull();
  expect(output.read).toMatchObject([{ kind: 'fact', author: 'scout', scope: 'run' }]);
  expect(JSON.parse(output.said)).toEqual({ withoutToken: 401, errors: [null, 'DENIED', 'FORBIDDEN'] });
});

test.each([
  ['a text', 'x'.repeat(1e6)],
  ['a list', Array.from({ length: 1e4 }, (_, i) => ({ i, text: 'x'.repeat(100) }))],
  ['a map', Object.fromEntries(Array.from({ length: 1e4 }, (_, i) => [`name ${i}`, i]))],
])('%s that is too large is shortened, and says so', (_name, output) => {
  const [json, note] = bounded({ output, runId: 'r' });
  expect(json.length).toBeLessThanOrEqual(MAX_OUTPUT_LENGTH);
  expect(JSON.parse(json).runId).toBe('r');
  expect(note).toContain('shortened');
});
