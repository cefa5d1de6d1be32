import { expect, test } from 'vitest';
import { withGraph } from '../graph/support.js';

const FACTORY = `const { SUBJECT } = require('./words');
require('node:fs').writeFileSync(__dirname + '/ran', '');
module.exports = ({ workflow, phase, agent, artifact, input }) =>
  workflow({
    id: 'survey',
    title: 'Survey the ' + SUBJECT,
    limits: { maxConcurrentAgents: 2 },
    inputs: [input('question', { required: true }), input('rule', { repeated: true }), input('focus')],
    phases: [
      phase('Look', ['north', 'east', 'west'].map((side) =>
        agent('look:' + side, side + ' ' + SUBJECT + ': {{question}} [{{rule}}] {{focus}} {{version}} \${{ 1 }}'))),
      phase('Check', [agent('check', 'check', { requiresEvidence: true, sandboxProfileId: 'readonly' })]),
      phase('Conclude', [artifact('verdict:all', 'conclude')]),
    ],
  });`;
const MANIFEST = { schemaVersion: 1, id: 'roof', title: 'Roof', version: '1.0.0', workflow: { entrypoint: 'flow.js' } };
const WORDS = 'exports.SUBJECT = "roof";';
const CITED = '\n```cw:result\n{"evidence":["apps/roof/words.js:1"]}\n```';
const VERDICT = `did conclude${CITED}`;
const answer = ({ prompt }) => `did ${prompt.split(/\s/)[0]}${prompt.includes('cw:result') ? CITED : ''}`;

function withApp(manifest = {}, factory = FACTORY) {
  const files = { 'apps/roof/flow.js': factory, 'apps/roof/words.js': WORDS, 'package.json': { type: 'module' } };
  return withGraph({ ...MANIFEST, ...manifest }, { file: 'apps/roof/app.json', files, answer });
}

test('phases are barriers under the limit, and each gets the results of all before it', async () => {
  const h = await withApp();
  let [working, most] = [0, 0];
  h.answer = async (turn) => {
    most = Math.max(most, ++working);
    await expect.poll(() => h.turns.length, { timeout: 20_000 }).toBeGreaterThan(1);
    working -= 1;
    return answer(turn);
  };
  const input = { question: 'Dry {{focus}}?', rule: ['a', 'b'] };
  expect(await h.sdk.run('apps/roof', { id: 'r', input })).toMatchObject({ workflow: 'roof', output: VERDICT });
  expect(most).toBe(2);
  const prompts = h.takePrompts();
  expect(prompts).toContain('north roof: Dry {{focus}}? [a; b] (not given) {{version}} ${{ 1 }}');
  expect(prompts[3]).toMatch(/task="look:north">\ndid north[^]*did east[^]*did west[^]*cw:result/);
  expect(prompts[4]).toMatch(/did west[^]*did check/);
  expect((await h.sdk.show('r', { step: 'check' })).request.sandbox).toBe('readonly');
});

test('the profile `default` may not write', async () => {
  const h = await withApp({ sandboxProfiles: ['default'] }, FACTORY.replace("'readonly'", "'default'"));
  expect((await h.start({ input: { question: 'Dry?' } })).status).toBe('succeeded');
  expect((await h.sdk.show('r', { step: 'check' })).request.sandbox).toBe('readonly');
});

test('inputs come from flags, and a missing one starts nothing', async () => {
  const h = await withApp();
  expect((await h.cairn('run', 'roof', '--mock')).exitCode).toBe(2);
  await h.cairn(
    'run',
    'roof',
    '--mock',
    '--id',
    'r',
    '--question',
    'Dry?',
    '--rule',
    'a',
    '--version',
    '1.10',
    '--arg',
    'rule=b=c',
  );
  expect((await h.sdk.show('r')).input).toMatchObject({ question: 'Dry?', rule: ['a', 'b=c'], version: '1.10' });
});

test('list and validate run no code, and a bare factory runs by its name', async () => {
  const h = await withApp();
  h.write('workflows/any.workflow.js', FACTORY);
  h.write('workflows/words.js', WORDS);
  h.write('apps/phone/app.json', { expo: { name: 'phone' } });
  expect((await h.sdk.list()).filter(({ builtIn }) => !builtIn).map(({ name }) => name)).toEqual(['survey', 'roof']);
  for (const name of ['roof', 'survey'])
    expect(await h.sdk.validate(name)).toMatchObject({ ok: true, format: 'cool-workflow' });
  expect([h.exists('apps/roof/ran'), h.exists('workflows/ran')]).toEqual([false, false]);
  expect((await h.sdk.run('survey', { input: { question: 'Dry?' } })).output).toBe(VERDICT);
});

test('the converted file is the same run, step for step', async () => {
  const h = await withApp();
  await h.start({ input: { question: 'Dry?' } });
  const { yaml } = await h.sdk.convert('roof', { output: 'native.yaml' });
  expect(yaml).toMatch(/sandbox: readonly\s+requiresEvidence: true/);
  expect(await h.sdk.run('native.yaml', { id: 'r' })).toMatchObject({ output: VERDICT, counts: { ran: 0 } });
});

const task = (id, options) => ({ id, prompt: id, ...options });
const inline = (tasks, rest) => ({ workflow: { phases: [{ name: 'All', tasks }], ...rest } });

test('an entrypoint may export an app under a name', async () => {
  const app = JSON.stringify({ ...MANIFEST, ...inline([task('a'), task('b')]) });
  const factory = `exports.make = ({ defineWorkflowApp }) => defineWorkflowApp(${app});`;
  const h = await withApp({ workflow: { entrypoint: 'flow.js', exportName: 'make' } }, factory);
  expect((await h.start()).output).toEqual({ a: 'did a', b: 'did b' });
});

test.each([
  [{ version: 'one' }, undefined, /app.json:1:\d+.*`version`/],
  [{ workflow: { entrypoint: '../flow.js' } }, undefined, /must lie in the app's folder/],
  [{ workflow: { entrypoint: 'gone.js' } }, undefined, /There is no file/],
  [{}, 'module.exports = {\n  phases: [;', /flow.js:2:12/],
  [{}, 'module.exports = () => {\n  throw new Error("Broken");\n};', /flow.js:2:\d+.*The factory failed: Broken/],
  [{}, 'module.exports = () => {};', /exports no workflow/],
  [inline([task('a'), task('a')]), undefined, /There is a task "a" already/],
  [inline([task('a'), task('b')], { limits: { maxAgents: 1 } }), undefined, /2 tasks/],
  [{ sandboxProfiles: ['readonly'], ...inline([task('a', { sandboxProfileId: 'none' })]) }, undefined, /not among/],
])('a broken app says what is wrong: %j %s', async (manifest, factory, message) => {
  await expect((await withApp(manifest, factory)).start()).rejects.toThrow(message);
});
