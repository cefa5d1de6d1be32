import { expect, test } from 'vitest';
import { projectWithAgent } from '../cli/fixtures.js';

const script = (body, name = 'script') => `// Comments may come first.
export const meta = { name: '${name}', description: 'Prüft.', whenToUse: 'Now.', phases: [{ title: 'One', detail: 'x', model: 'opus' }] }
${body}`;

/** Answers with what it was given, and uses 10 output tokens. */
const ADAPTER = `export default {
  name: 'mirror',
  async turn({ prompt, model, effort, system, sandbox }, { report }) {
    report({ type: 'usage', usage: { inputTokens: 1, outputTokens: 10, costUsd: null } });
    return { text: JSON.stringify({ prompt, model, effort, system, sandbox }) };
  },
};`;
const MIRROR = {
  'mirror.mjs': ADAPTER,
  'cairn.config.json': { agent: 'mirror', agents: { mirror: { adapter: 'mirror.mjs' } }, models: { opus: 'large' } },
};

function run(body, files, ...words) {
  return projectWithAgent({ 'script.js': script(body), ...files }).json('run', 'script.js', ...words);
}

test('args arrives unchanged', async () => {
  const project = projectWithAgent({ 'script.js': script('return { type: typeof args, args, dir: args?.dir }') });
  const outputOf = async (...words) => (await project.json('run', 'script.js', ...words)).output;
  expect(await outputOf()).toEqual({ type: 'undefined' });
  expect(await outputOf('two', 'words')).toEqual({ type: 'string', args: 'two words' });
  expect((await outputOf('--input', '[1]')).args).toEqual([1]);
  expect((await outputOf('--input', '"{}"')).args).toBe('{}');
  expect((await outputOf('--dir', 'src')).args).toEqual({ dir: 'src' });
});

test('fan-outs nest under one slot, stages may be plain, and null skips the rest', async () => {
  const body = `phase('One'); log('go')
    const votes = await pipeline(['a', 'skip'],
      (item) => item === 'skip' ? null : item,
      (previous, item, index) => parallel([1, 2].map(() => () => agent(item + index))),
      (answers) => answers.filter(Boolean).join())
    const rest = await Promise.all([agent('x', { ...{ label: undefined, model: null, unknown: 1 } }).then((text) => text.length)])
    return { error: 'only a result', votes, rest }`;
  expect(await run(body, {}, '--concurrency', '1')).toMatchObject({
    status: 'succeeded',
    counts: { ran: 3 },
    output: { error: 'only a result', votes: ['re: a0,re: a0', null], rest: [5] },
  });
});

test('a failed call is null, and an answer that never fits its schema throws', async () => {
  const project = projectWithAgent({
    'script.js': script(`const schema = { type: 'object', required: ['never'], properties: { never: { const: 'so' } } }
      return [await agent('fail'), await agent('shape', { schema, using: 'command:echo no' }).catch((error) => error.code)]`),
  });
  expect(await project.json('run', 'script.js')).toMatchObject({ status: 'partial', output: [null, 'INVALID_OUTPUT'] });
  expect((await project.json('steps', 'last'))[1].attempts).toBe(5);
});

test('the mock fits the schemas that scripts use', async () => {
  const body = `return agent('x', { schema: { type: 'object', required: ['ids', 'level', 'note'], properties: {
    ids: { type: 'array', minItems: 2, items: { type: 'string', pattern: '^F-\\\\d{3}$' } },
    level: { enum: ['low'] }, note: { type: ['string', 'null'], maxLength: 5 } } } })`;
  const { output } = await run(body, {}, '--mock');
  expect(output.level).toBe('low');
  expect(output.ids[1]).toMatch(/^F-\d{3}$/);
});

test('the clock and chance throw, and probing for globals does not', async () => {
  const body = `const codeOf=(f)=>{try{return f()}catch(e){return e.code}};/* Date.now() */return [codeOf(()=>Date.now()),codeOf(()=>new Date()),codeOf(()=>Math.random()),new Date(0).getTime(),Math.max(1,2),typeof process,typeof require,new URL('a:b').protocol,'Math.random()']`;
  expect((await run(body)).output).toEqual([
    ...Array(3).fill('NOT_REPLAYABLE'),
    ...[0, 2, 'undefined', 'undefined', 'a:', 'Math.random()'],
  ]);
});

test('budget counts output tokens, and a resume takes the same turns', async () => {
  const body = `if (!budget.total) return String(budget.remaining())
    let calls = 0
    while (budget.remaining() > 0) await agent('more ' + calls++)
    return [calls, budget.spent(), await agent('over').catch((error) => error.code)]`;
  const project = projectWithAgent({ 'script.js': script(body), ...MIRROR });
  expect((await project.json('run', 'script.js')).output).toBe('Infinity');
  const output = [3, 30, 'BUDGET_SPENT'];
  expect((await project.json('run', 'script.js', '--budget', '25')).output).toEqual(output);
  expect(await project.json('resume', 'last')).toMatchObject({ output, counts: { ran: 0, reused: 3 } });
});

test('agent types and model aliases carry over to any agent', async () => {
  const body = `const options = [{ agentType: 'critic' }, { agentType: 'Explore' }, { agentType: 'unknown', model: 'haiku', effort: 'low' }]
    return parallel(options.map((each) => () => agent('p', each).then(JSON.parse)))`;
  const critic =
    '\ufeff---\r\nname: critic\r\ndescription: Use when: always\r\ntools: Read, Grep\r\nmodel: opus\r\n---\r\nDoubt it.\r\n';
  expect((await run(body, { ...MIRROR, '.claude/agents/team/c.md': critic })).output).toEqual([
    { prompt: 'p', model: 'large', system: 'Doubt it.', sandbox: 'readonly' },
    { prompt: 'p', system: expect.any(String), sandbox: 'readonly' },
    { prompt: 'p', effort: 'low' },
  ]);
});

test('workflow() finds the nearest script of a name, then the home folder and plugins', async () => {
  const body = `const found = await parallel(['near', 'home', 'kit:tool', { scriptPath: '../.claude/workflows/a.js' }].map((name) => () => workflow(name, '!')))
    return [...found, await workflow('nowhere').catch((error) => error.code), await workflow({ scriptPath: 'no.js' }).catch(String)]`;
  const project = projectWithAgent({
    '.claude/workflows/main.js': script(body, 'parent'),
    '.claude/workflows/a.js': script(`return 'root' + args`, 'near'),
    'sub/.claude/workflows/b.js': script(`return 'sub' + args`, 'near'),
  });
  const plugin = project.outside('plugin');
  project.write(`${project.home}/.claude/workflows/c.js`, script(`return 'home' + args`, 'home'));
  project.write(`${project.home}/.claude/plugins/installed_plugins.json`, {
    plugins: { 'kit@shop': [{ installPath: plugin }] },
  });
  project.write(`${plugin}/workflows/d.js`, script(`return 'plugin' + args`, 'tool'));
  const { json } = await project.cairn('run', 'parent', '--json', { cwd: project.path('sub') });
  expect(json.output).toEqual([
    'sub!',
    'home!',
    'plugin!',
    'root!',
    'UNKNOWN_WORKFLOW',
    expect.stringContaining('script file not found'),
  ]);
});

test.each([
  [`throw new Error('mine')`, 'WORKFLOW_FAILED', ':3:7'],
  [`import fs from 'node:fs'`, 'SYNTAX_ERROR', ':3:1'],
])('%s is reported at its place', async (body, code, place) => {
  expect((await run(body)).error).toMatchObject({ code, place: expect.stringContaining(`script.js${place}`) });
});
