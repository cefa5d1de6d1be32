import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@cfworker/json-schema';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { editorSchema } from '../../../src/formats/graph/schema.ts';
import { createHarness, range } from '../../support/harness.js';
import { createProject, REPOSITORY } from '../../support/project.js';
import { $, withGraph } from './support.js';

const BROKEN = `name: broken
inputs:
  issue: string
steps:
  - id: plan
    agent: Plan ${$('inputs.isue')}
    retrys: 2
  - id: fix
    needs: [plan, test]
    agent: |
      Carry out
      this: ${$('steps.pln.output')}
    timeout: soon
  - id: test
    run: npm test ${$('steps.fix.output')}
  - id: plan
    agent: { file: prompt.md }
    using: clade
`;

test('all problems come at once, each with its place', async () => {
  const h = await withGraph(BROKEN, { files: { 'prompt.md': `Look at\n  ${$('steps.fix.outpt')}` } });
  expect(await h.problems()).toMatchInlineSnapshot(`
    [
      "flow.yaml:6:21 There is no input "isue". Did you mean "issue"? Declare it under \`inputs\`.",
      "flow.yaml:7:5 Unknown key "retrys". Did you mean "retries"?",
      "flow.yaml:12:17 There is no step "pln". Did you mean "plan"?",
      "flow.yaml:13:14 \`timeout\`: It must be a duration, but is soon. Give milliseconds, or a text such as "30s", "10m" or "1h 30m".",
      "flow.yaml:14:5 These steps wait for each other in a cycle: test -> fix -> test. A step without \`needs\` follows the one above it, and every step follows those that it reads.",
      "flow.yaml:15:19 An expression inside shell text or a script would run as code. Pass the value through \`env\` or \`stdin\`, or as a whole argument of a \`run\` list.",
      "flow.yaml:16:9 There is a step "plan" already.",
      "flow.yaml:18:12 There is no agent "clade". Did you mean "claude"? The agents are scripted, spare, claude, codex, copilot, opencode, pi, gemini, host, mock, command:<command line>, acp:<command line>.",
      "prompt.md:2:7 Step "fix" has no \`outpt\`. Did you mean "output"? It has output, status, error.",
    ]
  `);
});

test('the CLI lists them and exits 2, and `run` starts nothing', async () => {
  const project = createProject({ 'flow.yaml': BROKEN, 'prompt.md': 'Look' }, { git: false });
  const [validated, run] = await Promise.all([
    project.cairn('validate', 'flow.yaml'),
    project.cairn('run', 'flow.yaml', '--mock'),
  ]);
  expect([validated.exitCode, run.exitCode]).toEqual([2, 2]);
  expect(validated.stdout).toContain('flow.yaml:7:5: error: Unknown key "retrys". Did you mean "retries"?');
  expect(run.stderr).toContain('flow.yaml:7:5: error: Unknown key "retrys"');
  expect(project.exists('.cairn')).toBe(false);
});

test.each([
  [{ run: `echo "${$('inputs')}"` }, 'would run as code'],
  [{ run: `echo '${$('inputs')}'` }, 'would run as code'],
  [{ run: `cat <<END\n${$('inputs')}\nEND` }, 'would run as code'],
  [{ run: ['env', '/bin/bash', '-lc', `echo ${$('inputs')}`] }, 'would run as code'],
  [{ run: ['node', '-e', $('inputs')] }, 'would run as code'],
  [{ agent: 'x', using: `command:ask ${$('inputs')}` }, 'would run as code'],
  [{ prompt: 'x' }, 'Did you mean "agent"?'],
  [{ agent: 'x', run: 'y' }, 'both `agent` and `run`'],
  [{ agent: 'x', dependsOn: [] }, 'Did you mean "needs"?'],
  [{ agent: 7 }, '`agent` must be a text or a map, but is 7.'],
  [{ agent: { file: 'absent.md' } }, 'there is no such file'],
  [{ agent: 'x', skills: ['absent'] }, 'There is no skill "absent"'],
  [{ agent: 'x', schema: { type: 'strin' } }, 'Did you mean "string"?'],
  [{ agent: 'x', check: { agent: 'y', sandbx: 'readonly' } }, 'Did you mean "sandbox"?'],
  [{ agent: 'x', onFailure: { got: 'a' } }, 'Did you mean "goto"?'],
  [{ agent: 'x', onFailure: { goto: 'z' } }, '"a" does not follow "z"'],
  [{ agent: 'x', onFailure: { maxRounds: 0 } }, '`onFailure.maxRounds`'],
  [{ agent: $('steps.z.output') }, 'cycle: z -> a -> z'],
  [{ agent: $('steps.a.output') }, 'cannot read itself'],
  [{ agent: $('item') }, '`item` exists only in a step with `forEach`'],
  [{ agent: $('input.x') }, 'Did you mean "inputs"?'],
  [{ agent: $('1 +') }, '`1 +`: '],
  [{ agent: 'a ${{ inputs' }, 'has no }}'],
  [{ agent: 'x', if: `${$('1')} == 1` }, 'one expression'],
  [{ tool: 't' }, '`server` is missing.'],
  [{ tool: 't', server: 'absent' }, 'There is no server "absent"'],
  [{ call: 'absent.yaml' }, 'There is no file or workflow'],
  [{ boardWrite: { kind: 'fact', txt: $('inputs') } }, 'Did you mean "text"?'],
  [{ call: 'flow.yaml', onFailure: {} }, 'will not hear why'],
  [{ sleep: 30 }, 'With no unit this is 30ms'],
])('%j: %s', async (step, words) => {
  const h = await withGraph({
    steps: [
      { id: 'a', ...step },
      { id: 'z', value: 1 },
    ],
  });
  expect((await h.problems()).join('\n')).toContain(words);
});

test('it checks the workflows that are called, and runs none of their code', async () => {
  const files = {
    'script.mjs':
      'import fs from "node:fs";\nfs.writeFileSync(new URL("marker", import.meta.url), "");\nexport default () => 1;',
    'child.json': '{\n\t"steps": [\n\t\t{ "id": "c", "value": 1, "iff": true }\n\t]\n}',
  };
  const h = await withGraph(
    {
      steps: [
        { id: 'a', call: 'script.mjs' },
        { id: 'b', call: 'child.json' },
      ],
    },
    { files },
  );
  expect(await h.problems()).toEqual(['child.json:3:28 Unknown key "iff". Did you mean "if"?']);
  expect(h.exists('marker')).toBe(false);
});

describe('files as people save them', () => {
  const yaml =
    'x-brief: &brief\n  system: Be brief.\nsteps:\n  - id: a\n    <<: *brief\n    agent: |\n      één\n      no\n';
  const json = JSON.stringify({ steps: load(yaml.replace('<<: *brief', 'system: Be brief.')).steps }, null, '\t');
  const forms = {
    'a.yaml': yaml,
    'a.YML': `\n# A note\n---\n${yaml}\n\n`,
    'a.json': json,
    'a.md': `---\n${yaml}---\n\nNotes\n\n---\n`,
    'open.md': `\n--- \n${yaml}`,
    'json.txt': `---json\n${json}\n---`,
  };

  test.each(Object.keys(forms))('%s loads alike with a BOM and CRLF', async (file) => {
    const h = await withGraph(forms[file], { file });
    await h.start();
    expect(h.turns).toMatchObject([{ prompt: 'één\nno\n', system: 'Be brief.' }]);
    h.write(file, `\uFEFF${forms[file].replaceAll('\n', '\r\n')}`);
    expect((await h.sdk.resume('r')).counts).toMatchObject({ ran: 0, reused: 1 });
  });

  const laughs = range(30).map((n) => `x-${n}: &n${n} [${n === 0 ? 'ha' : Array(9).fill(`*n${n - 1}`)}]`);
  test.each(
    [
      ['a.yaml', 'steps:\n  - id: a\n    id: b\n', 'a.yaml:3:5 This is not YAML: duplicated mapping key'],
      ['a.json', '{\n "steps": [],\n}', 'a.json:2:13 This is not JSON'],
      ['a.md', '# Notes', 'a.md:1:1 The file has no front matter'],
      ['a.md', '---js\n{ steps: process.exit() }\n---', 'Front matter in "js" is refused'],
      ['a.yaml', '- 1', 'A workflow is a map'],
      ['a.yaml', '', 'a.yaml:1:1'],
      ['a.yaml', Buffer.from('\uFEFFsteps: []', 'utf16le'), 'a.yaml cannot be read: it is not UTF-8'],
      ['laughs.yaml', laughs.join('\n'), 'With its aliases expanded'],
      ['endless.yaml', 'steps: &a [*a]', 'endless.yaml:1:'],
      ['deep.yaml', `steps: ${'['.repeat(50_000)}`, 'deep.yaml:1:'],
      ['deep.json', '['.repeat(50_000) + ']'.repeat(50_000), 'nested more than 100 deep'],
      ['huge.yaml', '#'.repeat(17 * 2 ** 20), 'over the limit of 16 MB'],
    ].map(([file, text, words]) => ({ file, text, words })),
  )('$file is refused: $words', async ({ file, text, words }) => {
    const h = await withGraph(text, { file });
    expect(await h.problems()).toEqual([expect.stringContaining(words)]);
  });
});

test.each(['yaml', 'json', 'markdown'])(
  'the %s starter is listed, runs, converts and is not overwritten',
  async (format) => {
    const h = await createHarness({
      git: false,
      files: { 'workflows/README.md': 'The steps: none', 'workflows/input.json': '{}' },
    });
    await h.sdk.init('tidy', { format });
    await expect(h.sdk.init('tidy', { format })).rejects.toMatchObject({ code: 'FILE_EXISTS' });
    expect((await h.sdk.list()).filter(({ builtIn }) => !builtIn)).toMatchObject([{ name: 'tidy' }]);
    expect(await h.sdk.validate('tidy')).toMatchObject({ ok: true, problems: [] });
    expect((await h.sdk.run('tidy', { id: 'r', mock: true })).status).toBe('succeeded');
    await h.sdk.convert('tidy', { output: 'copy.yaml' });
    await expect(h.sdk.convert('tidy', { output: 'copy.yaml' })).rejects.toMatchObject({ code: 'FILE_EXISTS' });
    expect((await h.sdk.run('copy.yaml', { id: 'r' })).counts).toMatchObject({ ran: 0, reused: 3 });
  },
);

describe('the JSON Schema', () => {
  test('is that of the code (`vitest -u` writes it)', async () => {
    await expect(`${JSON.stringify(editorSchema(), null, 2)}\n`).toMatchFileSnapshot(
      join(REPOSITORY, 'schema/workflow.schema.json'),
    );
  });

  test('takes the starter, and refuses a misspelt key or a step that does nothing', () => {
    const fits = (graph) => new Validator(editorSchema(), '7').validate(graph).valid;
    const starter = load(readFileSync(join(REPOSITORY, 'templates/graph.yaml'), 'utf8'));
    expect([starter, { steps: [{ id: 'a', agent: 'x', modle: 'y' }] }, { steps: [{ id: 'a' }] }].map(fits)).toEqual([
      true,
      false,
      false,
    ]);
  });
});
