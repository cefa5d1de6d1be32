import { expect, test } from 'vitest';
import { withDefinition } from './support.js';

test('faults in the structure are listed together, each at its place', async () => {
  const h = await withDefinition([
    ['a', 'spawn_agnet', {}, ['c']],
    ['b', 'complete', {}, ['a', 'cc']],
    ['c', 'complete'],
    ['c', 'complete', {}, []],
  ]);
  expect(await h.problems()).toEqual([
    expect.stringMatching(/^chores.json:7:\d+ There is no step type "spawn_agnet".*spawn_agent/),
    expect.stringMatching(/cycle: b -> a -> c -> b/),
    expect.stringMatching(/^chores.json:21:\d+ There is no step "cc"/),
    expect.stringMatching(/There is a step "c" already/),
  ]);
});

test('faults in the configuration are found before anything runs', async () => {
  const h = await withDefinition([
    ['a', 'wait_for_task'],
    ['b', 'call_mcp_tool', { tool_name: 'add' }],
    ['c', 'branch', { output_key: 'z.count', else: 'a' }],
    ['d', 'run_script', { script: '${a.task_id}' }],
    ['e', 'write_memory', { content: '${HOME} ${aa.task_id}' }],
  ]);
  expect((await h.problems()).map((problem) => problem.replace(/^\S+ /, ''))).toEqual([
    '`task_id` is missing.',
    expect.stringContaining('which MCP server'),
    expect.stringContaining('There is no step "z"'),
    '"a" must be a step that depends on "c".',
    expect.stringContaining('npm script'),
    expect.stringContaining('${aa.task_id} stays as it is'),
  ]);
  await expect(h.start()).rejects.toMatchObject({ code: 'INVALID_WORKFLOW' });
});

test('the converted file is the same run, step for step', async () => {
  const h = await withDefinition([
    ['task', 'create_task', { title: 'For ${inputs.who}' }],
    ['work', 'spawn_agent', { task_id: '${task.task_id}' }, undefined, { timeout_ms: 9000, max_retries: 1 }],
    ['twice', 'loop', { iterations: 2 }],
    ['made', 'branch', { output_key: 'twice.iterations', expected: 2 }],
    ['keep', 'write_artifact', { file_path: 'out.md' }],
    ['end', 'halt'],
  ]);
  const { output } = await h.start({ input: { who: 'us' } });
  expect((await h.sdk.convert('chores.json', { output: 'native.yaml' })).format).toBe('fulcrum');
  expect(await h.sdk.validate('native.yaml')).toMatchObject({ format: 'cairn', problems: [] });
  expect(await h.sdk.run('native.yaml', { id: 'r' })).toMatchObject({
    status: 'succeeded',
    output,
    counts: { ran: 0 },
  });
});
