import { expect, test } from 'vitest';
import { agent, exec } from '../../src/index.ts';
import { createHarness } from '../support/harness.js';
import { createProject } from '../support/project.js';

// No test here has bubblewrap on its PATH.

test("a profile's content is in a step's key, and its path and name are not", async () => {
  const profile = { extends: 'readonly', readPaths: ['src', 'docs'] };
  const h = await createHarness({
    files: { 'a.json': profile, 'b.json': { ...profile, id: 'other', readPaths: ['$cwd/src', 'docs'] } },
  });
  await h.run(() => agent('look', { sandbox: 'a.json' }));
  await h.run(() => agent('look', { sandbox: 'b.json' }));
  expect(h.takePrompts()).toEqual(['look']);
  h.write('b.json', { ...profile, readPaths: ['src'] });
  await h.run(() => agent('look', { sandbox: 'b.json' }));
  expect(h.takePrompts()).toEqual(['look']);
});

test('a step whose profile cannot write is never taken to have changed files', async () => {
  const h = await createHarness({ files: { 'p.json': { readPaths: ['$cwd'], writePaths: ['$resultPath'] } } });
  h.answer = ({ prompt }) => (h.write(prompt, 'as a person might meanwhile'), 'ok');
  await h.run(async () => [await agent('a', { sandbox: 'p.json' }), await agent('b')]);
  expect((await h.steps()).map(({ changedFiles }) => changedFiles)).toEqual([false, true]);
});

test("the run's sandbox tightens, never loosens, and is kept by a resume", async () => {
  const h = await createHarness();
  const asking =
    (...sandboxes) =>
    () =>
      Promise.all(sandboxes.map((sandbox) => agent(`as ${sandbox}`, { sandbox })));
  const given = () =>
    h.turns
      .splice(0)
      .map(({ prompt, sandbox }) => `${prompt}: ${sandbox}`)
      .sort();
  await h.run(asking('none', 'locked-down'), { sandbox: 'readonly' });
  expect(given()).toEqual(['as locked-down: locked-down', 'as none: readonly']);
  await h.run(asking('none', undefined));
  expect(given()).toEqual(['as undefined: readonly']);
  await h.run(asking('readonly'), { sandbox: 'none' });
  expect(given()).toEqual(['as readonly: readonly']);
});

test("a profile's variables reach an agent, and its record claims nothing for a custom adapter", async () => {
  const files = { 'p.json': { env: { expose: ['ONE', 'API_TOKEN'], deny: ['GIVEN'] } } };
  const h = await createHarness({ files, env: { ONE: '1', TWO: '2', API_TOKEN: 'a', OTHER_TOKEN: 'b' } });
  await h.run(() => agent('go', { sandbox: 'p.json', env: { GIVEN: 'x', KEPT: 'y' } }));
  const names = Object.keys(h.turns[0].env).filter((name) => !/^(CAIRN_|PWD)/.test(name));
  expect(names.sort()).toEqual(['API_TOKEN', 'HOME', 'KEPT', 'ONE', 'PATH', 'USER']);
  expect((await h.steps())[0].sandbox).toMatchObject({
    profile: 'p',
    write: { enforced: false },
    env: { enforced: true },
  });
});

test.each([
  ['exec', () => exec({ sandbox: 'workspace-write' })`touch made`, {}],
  ["exec under the run's sandbox", () => exec`touch made`, { sandbox: 'readonly' }],
  ['command:', () => agent('go', { using: 'command:touch made', sandbox: 'readonly' }), {}],
  ['acp:', () => agent('go', { using: 'acp:touch made', sandbox: 'workspace-write' }), {}],
])('%s is refused, with the fix', async (_name, flow, options) => {
  const h = await createHarness();
  const { error } = await h.run(flow, options);
  expect(error).toMatchObject({ code: 'SANDBOX_REFUSED', hint: expect.stringMatching(/bubblewrap|Linux/) });
  expect(h.exists('made')).toBe(false);
});

test('an agent CLI gets less, and the run and the record say so', async () => {
  const project = createProject({
    'flow.mjs': `import { agent, workflow } from 'cairnflow';\nexport default workflow({ name: 'f' }, () => agent('go', { using: 'pi', label: 'go' }));`,
  });
  const events = [
    { type: 'message_end', message: { role: 'assistant', content: [], stopReason: 'stop', usage: { cost: {} } } },
    { type: 'agent_settled' },
  ];
  const script = `#!/bin/sh\necho "$@" > ${project.outside('args')}\n${events.map((event) => `echo '${JSON.stringify(event)}'`).join('\n')}`;
  project.write(`${project.bin}/pi`, script, { mode: 0o755 });
  expect((await project.cairn('run', 'flow.mjs')).stderr).toContain(
    'pi gets no shell under the sandbox "workspace-write"',
  );
  expect(project.read(project.outside('args'))).toContain('--tools read,grep,find,ls,edit,write ');
  expect((await project.cairn('show', 'last', 'go')).stdout).toMatch(
    /write +pi's rules for its tools\n +commands +pi gets no shell/,
  );
});

test('cairn sandbox lists, shows and validates', async () => {
  const project = createProject({ 'good.json': { extends: 'readonly' }, 'bad.json': { network: { mode: 'some' } } });
  const [list, shown, good, bad, missing] = await Promise.all(
    [
      ['list', '--json'],
      ['show', 'good.json', '--json'],
      ['validate', 'good.json'],
      ['validate', 'bad.json'],
      ['show', 'read-only'],
    ].map((words) => project.cairn('sandbox', ...words)),
  );
  expect(list.json.map(({ name }) => name)).toEqual(['workspace-write', 'readonly', 'locked-down', 'none']);
  expect(shown.json.holdings).toContainEqual({ subject: 'exec', refused: expect.stringContaining('bubblewrap') });
  expect(shown.json.holdings[1]).toMatchObject({
    subject: 'codex',
    enforcement: { write: { enforced: true, by: "codex's own sandbox" } },
  });
  expect([good.exitCode, bad.exitCode, missing.exitCode]).toEqual([0, 2, 2]);
  expect(bad.stderr).toContain('network.mode must be none, allowlist or any');
  expect(missing.stderr).toContain('Did you mean "readonly"');
});

test.each([
  { program: ['touch', 'made'], prompt: 'go', request: {} },
  { tool: 'any', server: { command: 'touch', args: ['made'] } },
])("a graph step that takes no sandbox is refused under the run's: %j", async (step) => {
  const h = await createHarness({ files: { 'flow.json': { steps: [{ id: 'a', ...step }] } } });
  const { error } = await h.sdk.run('flow.json', { sandbox: 'workspace-write' });
  expect([error.code, error.hint, h.exists('made')]).toEqual([
    'SANDBOX_REFUSED',
    expect.stringContaining('--sandbox none'),
    false,
  ]);
});
