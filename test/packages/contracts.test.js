import { describe, expect, test } from 'vitest';
import { agent, skill } from '../../src/index.ts';
import { createHarness, hang } from '../support/harness.js';
import { createProject, until } from '../support/project.js';
import { SKILL } from './support.js';

const withContract = (contract) => ({ 'skills/ship/SKILL.md': SKILL, 'skills/ship/cairn-skill.yaml': contract });
const INPUT =
  'input: { type: object, properties: { to: { type: string }, fast: { default: true } }, required: [to] }\n';
const OUTPUT = 'output: { type: object, properties: { url: { type: string } }, required: [url] }\n';

test('the input and the answer are held to their schemas', async () => {
  const answers = ['{}', '{"url":"here"}'];
  const h = await createHarness({ files: withContract(INPUT + OUTPUT), answer: () => answers.shift() });
  expect((await h.run(() => skill('ship', { to: 7 }), { id: 'bad' })).error).toMatchObject({ code: 'INVALID_INPUT' });
  expect(h.turns).toEqual([]);
  expect(await h.run(() => skill('ship', { to: 'prod' }))).toMatchObject({ output: { url: 'here' } });
  expect(h.turns[0]).toMatchObject({ prompt: expect.stringContaining('"fast": true'), skills: [{ name: 'ship' }] });
});

describe('an external effect', () => {
  const ship = () => skill('ship', { to: 'prod' });

  test('waits for a yes to this input and this skill, and happens once', async () => {
    const h = await createHarness({ files: withContract('effect: external') });
    const { waits } = await h.run(ship);
    expect(waits).toMatchObject([{ kind: 'gate', proposal: { skill: 'ship', input: { to: 'prod' } } }]);
    await h.sdk.approve('r', { continue: false });
    h.write('skills/ship/SKILL.md', 'Do something else.');
    expect(await h.run(ship)).toMatchObject({ status: 'waiting' });
    expect(h.turns).toEqual([]);
    expect(await h.sdk.approve('r', { wait: true })).toMatchObject({ status: 'succeeded' });
    await h.run(ship);
    expect(h.turns).toHaveLength(1);
  });

  test('is not repeated after it was cut off, or after a bad answer', async () => {
    const h = await createHarness({
      files: withContract(`effect: external\n${OUTPUT}`),
      answer: (_turn, context) => hang(context),
    });
    const cutOff = h.run(ship, { confirm: ['ship'] });
    await until(() => h.turns.length);
    await h.reopen();
    await cutOff;
    expect((await h.run(ship)).waits).toMatchObject([{ kind: 'reconcile' }]);
    h.answer = () => 'no JSON';
    const other = await h.run(() => skill('ship', {}, { retries: 3 }), { id: 'other', confirm: ['ship'] });
    expect(other.error).toMatchObject({ code: 'INVALID_OUTPUT' });
    expect(h.turns).toHaveLength(2);
  });

  test('cannot slip past its gate as the skill of an agent step', async () => {
    const h = await createHarness({
      files: { ...withContract('effect: external'), 'flow.yaml': 'steps: [{ id: a, agent: Go, skills: [ship] }]' },
    });
    expect((await h.run(() => agent('Go', { skills: ['ship'] }))).error.hint).toContain("skill('ship', input)");
    expect((await h.sdk.validate('flow.yaml')).problems).toMatchObject([
      { message: expect.stringContaining('has a contract') },
    ]);
    expect(h.turns).toEqual([]);
  });
});

test.each(['cairn-skill.yml', 'Cairn-Skill.json'])('a contract may be named %s', async (name) => {
  const h = await createHarness({
    files: { 'skills/ship/SKILL.md': SKILL, [`skills/ship/${name}`]: { effect: 'external' } },
    git: false,
  });
  expect(await h.run(() => skill('ship'))).toMatchObject({ status: 'waiting' });
});

test('a skill that reads cannot be given a sandbox that writes', async () => {
  const h = await createHarness({ files: withContract('effect: read') });
  expect((await h.run(() => skill('ship', {}, { sandbox: 'none' }))).error.message).toContain('one that cannot write');
  await h.run(() => skill('ship'), { id: 'm', mock: true });
  expect((await h.sdk.show('m', { step: 'ship' })).request.sandbox).toBe('readonly');
});

describe('completion', () => {
  const CHECK = 'completion: { run: sh "$SKILL_DIR/check.sh" }\n';
  const files = (more = '') => ({
    ...withContract(CHECK + more),
    'skills/ship/check.sh': 'test -f done || { echo no file; exit 1; }',
  });

  test("an agent's word is not enough, and a resume runs only the check again", async () => {
    const h = await createHarness({ files: files() });
    const ship = () => skill('ship');
    expect((await h.run(ship)).error).toMatchObject({
      code: 'SKILL_INCOMPLETE',
      message: expect.stringContaining('no file'),
    });
    h.write('done', '');
    expect(await h.run(ship)).toMatchObject({ status: 'succeeded', counts: { ran: 1, reused: 1 } });
  });

  test('with repair the agent hears why, for up to three rounds', async () => {
    const h = await createHarness({ files: files('recovery: repair') });
    expect(await h.run(() => skill('ship'), { id: 'never' })).toMatchObject({ status: 'failed' });
    expect(h.takePrompts()).toHaveLength(3);
    h.answer = ({ prompt }) => (prompt.includes('no file') && h.write('done', ''), 'Done');
    expect(await h.run(() => skill('ship'))).toMatchObject({ status: 'succeeded' });
    expect(h.takePrompts()).toHaveLength(2);
  });

  test('a review is made in a conversation of its own', async () => {
    const answer = ({ prompt }) =>
      prompt.includes('It has tests') ? '{"complete":false,"reason":"No tests"}' : 'Done';
    const h = await createHarness({ files: withContract('completion: { review: It has tests }'), answer });
    expect((await h.run(() => skill('ship'))).error.message).toContain('Its review says: No tests');
    expect(h.turns[1].session).toBeUndefined();
  });
});

describe('needs', () => {
  const NEEDS = 'needs: { commands: [git, gh], env: [SHIP_TOKEN], mcp: [tracker], network: true }';
  test.each([
    ['flow.yaml', 'steps: [{ id: first, run: touch ran }, { id: a, skill: ship, sandbox: readonly }]'],
    [
      'flow.mjs',
      `import { exec, skill } from 'cairnflow';\nexport default async () => { await exec\`touch ran\`; await skill('ship', {}, { sandbox: 'readonly' }); };`,
    ],
  ])('are checked before the first step of %s, unless it is simulated', async (file, source) => {
    const project = createProject({ ...withContract(NEEDS), [file]: source });
    const { exitCode, stderr } = await project.cairn('run', file, '--agent', 'command:cat');
    expect(exitCode).toBe(2);
    expect(stderr).toContain(
      'needs the program gh on the PATH, and the variable SHIP_TOKEN, and the MCP server tracker, and the network, which the sandbox readonly closes.',
    );
    expect(project.exists('ran')).toBe(false);
    expect((await project.cairn('run', file, '--mock')).exitCode).toBe(0);
  });

  test('a secret reaches the agent if the contract names it, and no other does', async () => {
    const env = { SHIP_TOKEN: 'made-up-one', OTHER_TOKEN: 'made-up-two' };
    const h = await createHarness({ files: withContract('needs: { env: [SHIP_TOKEN] }'), env });
    await h.run(() => skill('ship'));
    expect(h.turns[0].env.SHIP_TOKEN).toBe('made-up-one');
    expect(h.turns[0].env).not.toHaveProperty('OTHER_TOKEN');
  });
});

test('inspect shows the hash, the upstream, the contract and what is missing', async () => {
  const project = createProject(
    withContract(`\ufeffeffect: External\r\nupstream: { repo: r, ref: v1 }\r\nneeds: { commands: [gh] }\r\n${INPUT}`),
  );
  const { stdout } = await project.cairn('skill', 'inspect', 'ship');
  expect(stdout).toMatch(
    /hash: [\da-f]{20}\nkind: action\neffect: external\ninput:[^]*recovery: reconcile[^]*upstream: r v1\nmissing: the program gh/,
  );
});

test.each([
  ['efect: read', /"efect"\. Did you mean "effect"/],
  ['effect: outside', /^effect: /],
  ['effect: external\nrecovery: retry', /can only be reconcile/],
  ['recovery: repair', /needs a `completion`/],
  ['input: { type: text }', /^input: /],
  ['effect: [', /This is not YAML/],
])('the contract %j is refused', async (contract, message) => {
  const h = await createHarness({ files: withContract(contract), git: false });
  await expect(h.sdk.skillInspect('ship')).rejects.toMatchObject({
    code: 'INVALID_CONTRACT',
    message: expect.stringMatching(message),
  });
});
