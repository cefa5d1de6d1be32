import { expect, test } from 'vitest';
import { CLI, createProject } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel } from '../harness/model.js';

const SUM = `name: sum
steps:
  - id: add
    agent: What is 2 + 3?
    schema: { type: object, required: [sum], properties: { sum: { type: integer } } }
`;

/** Plans, dispatches, hands in an answer that fails the schema, and mends it. */
function hostTurn({ toolResults }) {
  const call = (tool, input) => ({ tool: `mcp__cairn__${tool}`, input });
  if (toolResults.length === 0) return call('plan', { workflow: 'sum.yaml', id: 'sum' });
  if (toolResults.length === 1) return call('dispatch', { run: 'sum' });
  const [, token] = /"token":"([^"]+)"/.exec(toolResults[1]);
  const text = ['{"sum":"five"}', '{"sum":5}'][toolResults.length - 2];
  return text ? call('result', { run: 'sum', step: 'add', token, text }) : 'The sum is 5.';
}

test('claude starts a run and completes a host step over MCP', async () => {
  const model = await startModel(hostTurn);
  const project = createProject({ 'sum.yaml': SUM });
  project.env = clis.claude.env(model.url);
  const config = JSON.stringify({ mcpServers: { cairn: { command: process.execPath, args: [CLI, 'mcp'] } } });
  const flags = ['--print', '--strict-mcp-config', '--mcp-config', config, '--allowedTools', 'mcp__cairn'];
  const { stdout } = await project.spawn('claude', flags, { input: 'Do the workflow sum.yaml yourself.' }).done;

  expect(stdout).toContain('The sum is 5.');
  const [, task, refusal, receipt] = model.requests.at(-1).toolResults;
  expect(task).toContain('What is 2 + 3?');
  expect(refusal).toContain('INVALID_OUTPUT');
  expect(receipt).toContain('"verdict":"accepted"');
  expect(await project.json('wait', 'sum')).toMatchObject({ status: 'succeeded', simulated: false });
  expect(await project.json('show', 'sum', 'add')).toMatchObject({ agent: 'host', result: { sum: 5 } });
}, 120_000);

test('claude, as a read-only step, writes to the board in the name of its role', async () => {
  const model = await startModel(({ toolResults }) =>
    toolResults.length === 0 ? { tool: 'mcp__board__board_write', input: { kind: 'fact', text: 'Seen' } } : 'Noted.',
  );
  const project = createProject({
    'scout.yaml': `name: scout
roles:
  scout: { sandbox: readonly, boardTools: true, board: { write: [fact] } }
steps:
  - { id: look, role: scout, agent: Look around }
`,
  });
  project.env = clis.claude.env(model.url);
  expect(await project.json('run', 'scout.yaml', '--agent', 'claude')).toMatchObject({ status: 'succeeded' });
  expect(await project.json('board', 'read')).toMatchObject([{ text: 'Seen', author: 'scout', scope: 'run' }]);
}, 120_000);
