import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { operations } from '../../src/operations/index.ts';
import { CLI } from '../support/project.js';
import { served } from './support.js';

const JOB = 'name: job\nsteps:\n  - { id: plan, agent: Plan it }\n  - { id: say, run: echo done }\n';

/** Each way in as a function from an operation and its input to its result, or to `{ error }`. */
async function interfaces() {
  const { project, cairn, api } = await served({ 'job.yaml': JOB });
  const mcp = new Client({ name: 'test', version: '1' });
  const { dir: cwd, env } = project;
  await mcp.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd, env }));
  onTestFinished(() => mcp.close());
  const ways = {
    cli(name, input) {
      const { positional } = operations[name];
      const flags = Object.entries(input).filter(([field]) => !positional.includes(field));
      const words = flags.map(([field, value]) => (value === true ? `--${field}` : `--${field}=${value}`));
      return project.json(name, ...positional.flatMap((field) => input[field] ?? []), ...words);
    },
    async sdk(name, { [operations[name].positional[0]]: subject, ...options }) {
      // A program is also told the line of its own that made the call.
      const described = (error) => ({ error: { ...error.toJSON(), place: undefined } });
      return JSON.parse(JSON.stringify(await cairn[name](subject, options).catch(described)));
    },
    async http(name, input) {
      const { status, json } = await api(`/operations/${name}`, input);
      return status === 200 ? json : { error: { ...json, error: undefined } };
    },
    mcp: async (name, input) => JSON.parse((await mcp.callTool({ name, arguments: input })).content[0].text),
  };
  return (ask) => Promise.all(Object.entries(ways).map(([way, call]) => ask(call, way)));
}

test('the CLI, the SDK, HTTP and MCP give the same results and the same errors', async () => {
  const everyWay = await interfaces();
  const outcomes = await everyWay(async (call, id) => {
    await call('run', { workflow: 'job.yaml', id, mock: true });
    return { ...(await call('wait', { run: id })), runId: undefined, elapsedMs: undefined };
  });
  expect(outcomes[0]).toMatchObject({ status: 'succeeded', simulated: true, counts: { ran: 2 } });
  for (const outcome of outcomes) expect(outcome).toEqual(outcomes[0]);

  const requests = [
    ['steps', { run: 'http' }],
    ['show', { subject: 'mcp', step: 'say' }],
    ['status', { run: 'nobody' }, 'UNKNOWN_RUN'],
    ['show', { subject: 'cli', step: 'pln' }, 'UNKNOWN_STEP'],
    ['status', { limit: 0 }, 'BAD_USAGE'],
    ['run', { workflow: 'job.yaml', agent: 'claud' }, 'UNKNOWN_AGENT'],
  ];
  for (const [name, input, code] of requests) {
    const answers = await everyWay((call) => call(name, input));
    expect(answers[0].error?.code).toBe(code);
    for (const answer of answers) expect(answer).toEqual(answers[0]);
  }
});
