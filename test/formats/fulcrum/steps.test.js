import { once } from 'node:events';
import { createServer } from 'node:http';
import { symlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { STEP_TYPES } from '../../../src/formats/fulcrum/types/index.ts';
import { withDefinition } from './support.js';

const TOOL_SERVER = fileURLToPath(new URL('../graph/fixtures/tool-server.mjs', import.meta.url));

test('there are 29 step types', () => {
  expect(Object.keys(STEP_TYPES)).toHaveLength(29);
});

describe('people and agents', () => {
  test('an answer reaches the agent, whose result is stored and recalled by its kind', async () => {
    const h = await withDefinition(
      [
        ['ask', 'prompt_user'],
        ['draft', 'spawn_agent', { role: 'writer' }],
        ['file', 'write_artifact', { artifact_type: 'brief' }],
        ['keep', 'write_memory'],
        ['other', 'write_memory', { content: 'Unrelated' }],
        ['recall', 'read_memory', { kind: 'brief' }],
        ['done', 'complete'],
      ],
      { answer: () => 'The brief' },
    );
    expect((await h.start()).waits).toMatchObject([{ kind: 'question', label: 'Do ask' }]);
    const { status, output } = await h.sdk.answer('r', { text: 'A kite shop', wait: true });
    expect(status).toBe('succeeded');
    expect(h.takePrompts()).toEqual([expect.stringMatching(/Your role: writer[^]*A kite shop/)]);
    expect(output.recall).toMatchObject({ count: 1, memories: [{ content: 'The brief', kind: 'brief' }] });
    expect(await h.sdk.boardRead({ kind: 'artifact' })).toMatchObject([{ text: 'The brief', about: 'r' }]);
  });

  test('an agent gets its task, and an unknown task costs nothing', async () => {
    const h = await withDefinition([
      ['task', 'create_task', { title: 'Mend the ${{ gate }}', priority: 'high' }],
      ['work', 'spawn_agent', { task_id: '${task.task_id}' }],
      ['lost', 'spawn_agent', { task_id: 'task-0' }],
    ]);
    expect((await h.start()).error.code).toBe('UNKNOWN_ENTRY');
    expect(h.takePrompts()).toEqual([expect.stringContaining('Mend the ${{ gate }}')]);
  });

  test('multi makes one entry for each item, and the project lists them', async () => {
    const items = ['One', 'Two'].map((title) => ({ title, description: `About ${title}` }));
    const h = await withDefinition(
      [
        ['epic', 'create_epic', { title: 'All' }],
        ['issues', 'create_issue', { multi: true }],
        ['up', 'escalate', { goal: 'See ${issues.1.issue_id}', handoff_inputs: { urgent: true } }],
        ['project', 'read_project'],
      ],
      { answer: () => JSON.stringify({ items }) },
    );
    const { output } = await h.start();
    expect(output.project.project.name).toBe('project');
    expect(output.project.project.entries.map(({ title }) => title)).toEqual(['All', 'One', 'Two']);
    expect(await h.sdk.boardRead({ kind: 'handoff' })).toMatchObject([
      { title: `See ${output.issues[1].issue_id}`, assignee: 'chief_of_staff', value: { urgent: true } },
    ]);
  });

  test('a team plans, works and reports, or is a child run', async () => {
    const members = [
      { role: 'mason', job: 'Build' },
      { role: 'painter', job: 'Paint' },
    ];
    const h = await withDefinition(
      [
        ['crew', 'invoke_team', { template_id: 'builders', goal: 'A wall' }],
        ['child', 'invoke_team', { workflow: 'child.yaml', inputs: { word: '${crew.summary}' } }],
      ],
      {
        files: { 'child.yaml': { inputs: { word: 'string' }, steps: [{ id: 'a', value: '${{ inputs.word }}!' }] } },
        answer: ({ schema, prompt }) =>
          schema ? JSON.stringify({ members }) : (/only this: (\w+)/.exec(prompt)?.[1] ?? 'Up'),
      },
    );
    expect((await h.start()).output).toMatchObject({ crew: { summary: 'Up' }, child: { summary: 'Up!' } });
    expect(h.takePrompts()[3]).toMatch(/"Build",\s+"Paint"/);
  });

  test('a policy gives its verdict, and stops the run if it is enforced', async () => {
    const h = await withDefinition(
      [
        ['look', 'evaluate_policy', { rule: 'No Fridays', subject: { day: 'Friday' } }],
        ['note', 'write_memory', { content: 'Allowed: ${look.policy.allowed}' }],
        ['hold', 'evaluate_policy', { rule: 'No Fridays', enforce: true }],
      ],
      { answer: () => '{"allowed":false,"reason":"It is Friday."}' },
    );
    expect((await h.start()).error.message).toContain('The policy forbids it: It is Friday.');
    expect(await h.sdk.boardRead({ kind: 'memory' })).toMatchObject([{ text: 'Allowed: false' }]);
  });
});

describe('the board', () => {
  test('waits end when the task, the newest review and the artifact are there', async () => {
    const h = await withDefinition([
      ['task', 'create_task'],
      ['finished', 'wait_for_task', { task_id: '${task.task_id}' }],
      ['review', 'review_artifact', { target_id: 'wall' }],
      ['approved', 'wait_for_review', { target_id: 'wall' }],
      ['photo', 'wait_for_artifact', { owner_id: 'wall', artifact_type: 'photo' }],
    ]);
    const waitsAt = async () => (await h.steps({ status: 'waiting' })).map(({ label }) => label);
    await h.sdk.boardWrite('review', { about: 'wall', status: 'approved' });
    await h.start();
    const [task] = await h.sdk.boardRead({ kind: 'task' });
    await h.after((options) => h.sdk.boardUpdate(task.id, { status: 'done', ...options }));
    expect(await waitsAt()).toEqual(['approved']);

    const [review] = await h.sdk.boardRead({ kind: 'review', status: 'pending' });
    await h.after((options) => h.sdk.boardUpdate(review.id, { status: 'rejected', ...options }));
    expect(await waitsAt()).toEqual(['approved']);
    await h.after((options) => h.sdk.boardWrite('review', { about: 'wall', status: 'approved', ...options }));
    expect(await waitsAt()).toEqual(['photo']);
    const end = await h.after((options) => h.sdk.boardWrite('artifact', { about: 'wall', type: 'photo', ...options }));
    expect(end.status).toBe('succeeded');
  });

  const writeAndRead = [
    ['write', 'write_artifact', { file_path: '${inputs.path}', content: 'Plans' }],
    ['read', 'read_artifact', { artifact_id: '${write.artifact_id}' }],
  ];

  test('an artifact is written, hashed and read back, and a simulation writes no file', async () => {
    const h = await withDefinition(writeAndRead);
    const input = { path: 'notes/a.md' };
    expect((await h.start({ id: 'trial', input, mock: true })).output.read.content).toBe('Plans');
    expect(h.exists('notes')).toBe(false);
    const { output } = await h.start({ input });
    expect(h.read('notes/a.md')).toBe('Plans');
    expect(output.read).toMatchObject({ content: 'Plans', artifact: { path: 'notes/a.md', hash: output.write.hash } });
  });

  test.each(['../a.md', 'link/a.md', '.git/hooks/a'])('an artifact cannot be written to %s', async (path) => {
    const h = await withDefinition(writeAndRead);
    symlinkSync(h.home, h.path('link'));
    expect((await h.start({ input: { path } })).error.code).toBe('NOT_ALLOWED');
    expect(h.exists(path)).toBe(false);
  });
});

describe('control', () => {
  test.each([
    ['red', ['stop', 'stopped', 'end']],
    ['green', ['go', 'end']],
  ])('a branch on %s runs one arm', async (light, ran) => {
    const h = await withDefinition([
      ['is-red', 'branch', { output_key: 'inputs.light', expected: 'red', else: ['go'] }],
      ['stop', 'gate'],
      ['stopped', 'gate'],
      ['go', 'gate', {}, ['is-red']],
      ['both', 'gate', {}, ['stopped', 'go']],
      ['end', 'parallel', {}, ['stopped', 'go']],
    ]);
    expect((await h.start({ input: { light } })).status).toBe('succeeded');
    expect(await h.labels()).toEqual(['is-red', ...ran]);
  });

  test('a branch compares strictly, and an absent field does not hold', async () => {
    const h = await withDefinition([
      ['none', 'read_memory'],
      ['zero', 'branch', { output_key: 'none.count', expected: 0 }, ['none']],
      ['text', 'branch', { output_key: 'none.count', expected: '0' }, ['none']],
      ['absent', 'branch', { output_key: 'none.memories.0.kind', expected: 'fact' }, ['none']],
      ['deeper', 'branch', { output_key: 'none.count.more', expected: 1 }, ['none']],
    ]);
    const { output, error } = await h.start();
    expect(error).toBeNull();
    expect(['zero', 'text', 'absent', 'deeper'].map((id) => output[id].passed)).toEqual([true, false, false, false]);
  });

  test('a loop repeats its body, can end early, and is not paid for again on a resume', async () => {
    const h = await withDefinition([
      ['draft', 'spawn_agent'],
      ['inner', 'loop', { iterations: 2 }],
      ['outer', 'loop', { iterations: 9, body: 'draft', output_key: 'draft.summary', expected: 'draft 4' }],
    ]);
    h.answer = () => `draft ${h.turns.length}`;
    expect(await h.start()).toMatchObject({ counts: { failed: 0 }, output: { outer: { iterations: 2 } } });
    expect((await h.sdk.resume('r')).output.draft.summary).toBe('draft 4');
    expect(h.turns).toHaveLength(4);
    expect(h.turns[1].prompt).toMatch(/This is round 2[^]*draft 1/);
  });

  test.each([false, '${inputs.open}', '${inputs.said}'])(
    'a gate with open: %s waits for a yes, and halt ends the run',
    async (open) => {
      const h = await withDefinition([
        ['gate', 'gate', { open }],
        ['halt', 'halt'],
        ['never', 'spawn_agent', { prompt: '${inputs.open} ${inputs.said}' }],
      ]);
      expect((await h.start({ input: { open: false, said: 'false\n' } })).waits).toMatchObject([{ kind: 'gate' }]);
      expect(await h.settle('approve')).toMatchObject({ status: 'succeeded', output: { never: null } });
    },
  );

  test('data that does not fit its schema fails the run', async () => {
    const h = await withDefinition([
      ['good', 'validate_schema', { schema: { type: 'number' }, data: 1 }],
      ['bad', 'validate_schema', { schema: { type: 'number' }, data_key: 'good.valid' }],
    ]);
    expect((await h.start()).error).toMatchObject({ code: 'INVALID_OUTPUT', message: /"bad"/ });
  });

  test('steps that are ready together run together', async () => {
    const h = await withDefinition([
      ['a', 'spawn_agent'],
      ['b', 'spawn_agent', {}, []],
    ]);
    h.answer = () =>
      expect
        .poll(() => h.turns.length, { timeout: 20_000 })
        .toBe(2)
        .then(() => 'ok');
    expect((await h.start()).status).toBe('succeeded');
  });
});

describe('tools', () => {
  test('a script that exits with 1 fails, after exactly maxAttempts tries', async () => {
    const retryPolicy = { maxAttempts: 2, initialDelayMs: 1 };
    const h = await withDefinition([['test', 'run_script', { script: 'run_tests' }, [], { retryPolicy }]]);
    h.write(`${h.bin}/npm`, '#!/bin/sh\necho "$@" >> calls\nexit 1\n', { mode: 0o755 });
    expect((await h.start()).error.code).toBe('COMMAND_FAILED');
    expect(h.lines('calls')).toEqual(['run test', 'run test']);
  });

  test('code is searched, and a bad pattern is no empty result', async () => {
    const h = await withDefinition(
      [
        ['some', 'search_code', { query: '-v\\d', glob: '*.{js,ts}' }],
        ['none', 'search_code', { query: 'absent$' }],
        ['bad', 'search_code', { query: '(' }],
      ],
      { files: { 'src/a:b.js': 'x\nuse -v2\n', 'a.md': '-v3', 'out/b.js': '-v4', '.gitignore': 'out' } },
    );
    expect((await h.start()).error.message).toContain('Step "bad": The search failed');
    expect((await h.sdk.show('r', { step: 'some' })).result).toEqual([
      { path: 'src/a:b.js', line: 2, text: 'use -v2' },
    ]);
    expect((await h.sdk.show('r', { step: 'none' })).result).toEqual([]);
  });

  test('tools are called on the servers of .mcp.json, or run as programs', async () => {
    const h = await withDefinition(
      [
        ['sum', 'call_mcp_tool', { tool_name: 'add', args: { a: 1, b: 2 } }],
        ['again', 'run_tool', { tool: 'mcp__maths__add', args: { a: '${sum.result.sum}', b: 4 } }],
        ['echo', 'run_tool', { tool: 'echo', args: ['${again.result.sum}; false'] }],
      ],
      {
        env: { SERVER: TOOL_SERVER },
        files: { '.mcp.json': { mcpServers: { maths: { type: 'stdio', command: 'node', args: ['${SERVER}'] } } } },
      },
    );
    expect(await h.start()).toMatchObject({ error: null, output: { echo: { result: '7; false' } } });
  });

  const search = [['web', 'search_web', { query: 'kites', max_results: 1 }]];
  const results = [{ title: 'Kites', url: 'https://example.com', snippet: 'They fly' }];

  test.each([
    ['TAVILY', 'authorization', { results: [{ title: 'Kites', url: 'https://example.com', content: 'They fly' }, {}] }],
    ['SERPER', 'x-api-key', { organic: [{ title: 'Kites', link: 'https://example.com', snippet: 'They fly' }, {}] }],
  ])('the web is searched through %s, whose refusal is a failure', async (name, header, reply) => {
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push([request.url, request.headers[header], Object.values(JSON.parse(await text(request)))]);
      response.writeHead(requests.length === 1 ? 401 : 200, { connection: 'close' }).end(JSON.stringify(reply));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    const env = {
      [`${name}_API_KEY`]: 'made-up-key',
      [`${name}_API_URL`]: `http://127.0.0.1:${server.address().port}`,
    };
    const h = await withDefinition(search, { env });
    expect((await h.start()).error.code).toBe('SEARCH_FAILED');
    expect((await h.sdk.resume('r')).output.web).toEqual({ query: 'kites', results });
    expect(requests[1]).toEqual(['/search', expect.stringContaining('made-up-key'), ['kites', 1]]);
  });

  test('with no provider an agent searches, and one that cannot is a failure', async () => {
    const h = await withDefinition(search, { answer: () => JSON.stringify({ searched: true, results }) });
    expect((await h.start()).output.web.results).toEqual(results);
    h.answer = () => JSON.stringify({ searched: false, results });
    expect((await h.start({ id: 'blind' })).error).toMatchObject({ code: 'SEARCH_FAILED', hint: /TAVILY_API_KEY/ });
    expect(await h.start({ id: 'trial', mock: true })).toMatchObject({ status: 'succeeded', simulated: true });
  });
});
