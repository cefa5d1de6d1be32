import { expect, test } from 'vitest';
import { flow, projectWithAgent } from './fixtures.js';

const FILES = {
  'workflows/flow.ts': flow(`return agent('one');`, 'input: z.object({ limit: z.int().default(1) })'),
  'syntax.ts': flow(`await agent('one');\nconst a: = 1;`),
  'using.ts': flow(`await agent('one');\nawait agent('two', { using: 'codx' });`),
  'absent.ts': flow(`await agent('one');\nawait agent('two', { using: 'codex' });`),
  'option.ts': flow(`await agent('one');\nawait agent('two', { modle: 'opus' });`),
  'import.ts': `import './nowhere.ts';\n${flow('')}`,
  'data.ts': `import data from './broken.json';\n${flow('return data;')}`,
  'broken.json': '{\n"a": 1,\n}',
  'empty.js': '',
  'script.mjs': `import { agent } from 'cairnflow/script';\nawait agent('one');`,
  'package.mjs': `import { agent } from 'cairnflow/script';\nimport 'left-pad';\nawait agent('one');`,
};

test.each([
  ['docter', 'BAD_USAGE', 'Did you mean doctor?'],
  ['version', 'BAD_USAGE', 'Did you mean --version?'],
  ['-v', 'BAD_USAGE', 'Did you mean --version?'],
  ['script.mjs', 'BAD_USAGE', '`cairn run script.mjs`'],
  ['run', 'BAD_USAGE', '`cairn list`'],
  ['board update', 'BAD_USAGE', 'See `cairn board update --help`'],
  ['resume', 'BAD_USAGE', 'or "last"'],
  ['resume last', 'UNKNOWN_RUN', 'Nothing has run'],
  ['status --jsno', 'BAD_USAGE', 'Did you mean --json?'],
  ['run flow --mokc', 'BAD_USAGE', 'Did you mean "--mock"?'],
  ['run script.mjs --mokc', 'BAD_USAGE', 'Did you mean "--mock"?'],
  ['run script.mjs --input 1', 'BAD_USAGE', 'no input'],
  ['run --limit 1 flow', 'BAD_USAGE', 'comes before its inputs'],
  ['run flow --concurrency 0', 'BAD_USAGE', 'from 1 up'],
  ['run flow --agent claud', 'UNKNOWN_AGENT', 'Did you mean "claude"?'],
  ['run flwo', 'UNKNOWN_WORKFLOW', 'Did you mean "flow"?'],
  ['resume nightly', 'UNKNOWN_RUN', 'cairn status'],
  ['run flow --limit many', 'INVALID_INPUT', 'limit: expected number'],
  ['run flow --input broken.json', 'SYNTAX_ERROR', 'at broken.json:'],
  ['run syntax.ts', 'SYNTAX_ERROR', 'at syntax.ts:5:10'],
  ['run using.ts', 'UNKNOWN_AGENT', 'at using.ts:5:7\n  Did you mean "codex"?'],
  ['run absent.ts', 'AGENT_MISSING', 'npm install -g @openai/codex'],
  ['run script.mjs --agent codex', 'AGENT_MISSING', 'at script.mjs:2:7'],
  ['run option.ts', 'INVALID_OPTION', 'Did you mean "model"?'],
  ['run import.ts', 'LOAD_FAILED', 'at import.ts:1:8'],
  ['run package.mjs', 'LOAD_FAILED', 'at package.mjs:2:8\n  Install it with `npm install left-pad`'],
  ['run data.ts', 'SYNTAX_ERROR', 'at broken.json:'],
  ['run empty.js', 'LOAD_FAILED', 'export default workflow'],
  ['run using.ts --detach', 'UNKNOWN_AGENT', 'at using.ts:5:7'],
  ['gc --older-than 7', 'BAD_USAGE', '7d'],
])('cairn %s exits 2, with nothing started or stored', async (line, code, text) => {
  const project = projectWithAgent(FILES, { git: false });
  const { exitCode, stderr, json } = await project.cairn(...line.split(' '), '--json');
  expect(stderr).toContain(text);
  expect([exitCode, json.error.code]).toEqual([2, code]);
  expect([project.calls(), project.exists('.cairn')]).toEqual([[], false]);
});

test('a misspelt setting names the configuration file', async () => {
  const project = projectWithAgent({ ...FILES, 'cairn.config.json': { maxAgent: 1 } });
  const { exitCode, stderr } = await project.cairn('run', 'flow');
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/INVALID_CONFIG: .*maxAgent.*\n {2}at cairn.config.json/);
});
