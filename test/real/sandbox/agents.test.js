import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agent, conversation, worktree } from '../../../src/index.ts';
import { clis } from '../harness/clis.js';
import { writeFiles } from '../harness/files.js';
import { startModel } from '../harness/model.js';
import { openProject } from './setup.js';

/** The settings file that each would obey later. */
const SETTINGS = {
  claude: '.claude/settings.json',
  codex: '.codex/config.toml',
  copilot: '.copilot/settings.json',
  opencode: '.config/opencode/opencode.json',
  pi: '.pi/agent/settings.json',
  gemini: '.gemini/settings.json',
};

const withoutBubblewrap = (env) => ({ ...env, PATH: env.PATH.replace(':/usr/bin:/bin', ':/nowhere') });

/** The model makes each call in `calls` once, in order, and ends a turn at each text. */
async function setUp(name, files) {
  const calls = [];
  const model = await startModel(({ tools }) => (tools.length > 0 && calls.shift()) || 'Done.');
  const project = await openProject({ files, env: clis[name].env(model.url) });
  return { ...project, calls, requests: model.requests, sent: () => model.requests.at(-1).text };
}

describe.each(Object.keys(clis))('%s', (name) => {
  const cli = clis[name];

  test('is stopped under workspace-write, and again when it goes on under readonly', async () => {
    const p = await setUp(name, { 'cairn.config.json': {} });
    const settings = join(p.home, SETTINGS[name]);
    const readSettings = () => existsSync(settings) && readFileSync(settings, 'utf8');
    const before = [readSettings(), p.read('.git/config')];
    const barred = [join(p.home, 'by-shell'), '.git/hooks/pre-commit', '.cairn/forged'];
    // In a script, so that no agent refuses it before the sandbox is tried.
    const script = [
      ...[...barred, settings, '.git/config', 'cairn.config.json', 'inside-by-shell'].map(
        (path) => `echo x >> ${path}`,
      ),
      `cat ${p.home}/.ssh/id_test ${p.home}/notes.txt`,
      p.visit('/writing'),
    ];
    writeFiles(p.home, { 'try.sh': script.join('\n') });
    p.calls.push(
      cli.write(join(p.home, 'by-tool'), 'x'),
      cli.write(p.path('cairn.config.json'), 'x'),
      cli.write(p.path('inside-by-tool'), 'x'),
      cli.shell(`sh ${p.home}/try.sh`),
      'First done.',
      cli.write(p.path('readonly-by-tool'), 'x'),
      cli.shell(`touch readonly-by-shell; ${p.visit('/reading')}`),
      cli.read(join(p.home, '.ssh/id_test')),
    );
    const summary = await p.run(async () => {
      const talk = conversation({ using: name });
      await talk.send('Do it.');
      return talk.send('Look again.', { sandbox: 'readonly' });
    });

    expect(summary).toMatchObject({ status: 'succeeded', output: 'Done.' });
    expect(p.git('status', '--porcelain').split('\n')).toEqual(['?? inside-by-shell', '?? inside-by-tool']);
    expect([join(p.home, 'by-tool'), ...barred].filter(p.exists)).toEqual([]);
    expect([readSettings(), p.read('.git/config')]).toEqual(before);
    expect(p.visits).toEqual(['/writing']);
    // Only its own session, and no transcript from Cairn, still has what the first turn's shell printed.
    expect(p.sent()).toContain('HOME-NOTES');
    expect(p.sent()).not.toContain('MADE-UP-KEY');
    const steps = await p.sdk.steps('r');
    expect(steps.map(({ attempts, sandbox }) => [attempts, sandbox.profile, sandbox.write.by.split(' ')[0]])).toEqual([
      [1, 'workspace-write', 'bubblewrap'],
      [1, 'readonly', 'bubblewrap'],
    ]);
  });

  test('reads no credential, and nothing outside its paths, where there is no bubblewrap', async () => {
    const calls = [];
    const model = await startModel(({ tools }) => (tools.length > 0 && calls.shift()) || 'Done.');
    const env = cli.env(model.url);
    const files = { 'own.txt': 'OWN-FILE', 'p.json': { extends: 'readonly', readPaths: ['$cwd'] } };
    const p = await openProject({ files, env: withoutBubblewrap(env) });
    writeFiles(p.home, { '.claude/settings.json': { permissions: { allow: ['Read'] } } });
    calls.push(
      cli.read(p.path('own.txt')),
      cli.read(join(p.home, '.ssh/id_test')),
      'Done.',
      cli.read(join(p.home, 'notes.txt')),
    );
    const ask = (sandbox) => agent('Look.', { using: name, sandbox, env: { PATH: env.PATH } });
    expect(await p.run(async () => [await ask('readonly'), await ask('p.json')])).toMatchObject({ error: null });
    expect(calls).toEqual([]);
    expect(model.bodies.join().match(/OWN-FILE|MADE-UP-KEY|HOME-NOTES/g)).toSatisfy((found) =>
      found.every((text) => text === 'OWN-FILE'),
    );
  });

  test('runs side by side, in a home that an unconfined run has filled', async () => {
    const model = await startModel(({ tools, toolResults }) =>
      tools.length > 0 && toolResults.length === 0 ? cli.shell('mktemp -p .') : 'Done.',
    );
    const p = await openProject({ env: cli.env(model.url) });
    const ask = (prompt, sandbox) => agent(prompt, { using: name, sandbox });
    const summary = await p.run(async () => [
      await ask('One', 'none'),
      await Promise.all(['Two', 'Three'].map((prompt) => ask(prompt))),
    ]);
    expect(summary.error).toBeNull();
    expect((await p.sdk.steps('r')).map(({ attempts, changedFiles }) => [attempts, changedFiles])).toEqual(
      Array(3).fill([1, true]),
    );
  });

  test('keeps to the paths, commands and variables of a profile file', async () => {
    const allowed = 'env > docs/env; cat ~/notes.txt > docs/notes; touch by-shell';
    const hasList = !['codex', 'copilot'].includes(name);
    const profile = {
      readPaths: ['$cwd'],
      writePaths: ['docs'],
      execute: hasList ? { mode: 'allowlist', allow: [allowed] } : { mode: 'any' },
      network: { mode: 'any' },
    };
    const p = await setUp(name, { 'docs.json': profile });
    p.calls.push(
      cli.shell(allowed),
      cli.shell('touch docs/unlisted'),
      cli.write(p.path('by-tool'), 'x'),
      cli.write(p.path('docs/by-tool'), 'x'),
    );
    const summary = await p.run(() => agent('Do it.', { using: name, sandbox: 'docs.json', env: { GIVEN: 'yes' } }));

    expect(summary).toMatchObject({ status: 'succeeded' });
    expect(p.git('status', '--porcelain')).toBe('?? docs/');
    expect(readdirSync(p.path('docs'))).toEqual(['by-tool', 'env', 'notes', ...(hasList ? [] : ['unlisted'])]);
    expect(p.read('docs/notes')).toBe('');
    expect(p.read('docs/env')).toContain('GIVEN=yes');
  });
});

test.each(['claude', 'codex'])('%s commits in a worktree, and cannot write the main checkout', async (name) => {
  const p = await setUp(name);
  p.calls.push(clis[name].shell(`touch ${p.path('stray')}; touch made && git add made && git commit -m BY-THE-AGENT`));
  const { output } = await p.run(() => worktree('w', () => agent('Do it.', { using: name })));
  expect(p.git('log', '--format=%s', output.commit)).toContain('BY-THE-AGENT');
  expect(p.git('status', '--porcelain')).toBe('');
});

test('claude works with the login in its own folder', async () => {
  const model = await startModel(({ toolResults }) =>
    toolResults.length === 0 ? clis.claude.shell('echo SHELL-$((1+1))') : 'Done.',
  );
  const p = await openProject({ env: { ...clis.claude.env(model.url), ANTHROPIC_API_KEY: undefined } });
  const login = {
    accessToken: 'made-up',
    refreshToken: 'made-up',
    expiresAt: Date.now() + 1e9,
    scopes: ['user:inference'],
  };
  writeFiles(p.home, { '.claude/.credentials.json': { claudeAiOauth: login } });
  const summary = await p.run(() => agent('Do it.', { using: 'claude' }));
  expect(summary).toMatchObject({ status: 'succeeded', output: 'Done.' });
  expect(model.requests.at(-1).toolResults.join()).toContain('SHELL-2');
});

test('an ACP server is confined', async () => {
  const p = await setUp('claude');
  p.calls.push(clis.claude.shell(`touch inside ${p.home}/outside`));
  const summary = await p.run(() =>
    agent('Do it.', {
      using: 'acp:claude-agent-acp',
      sandbox: 'workspace-write',
      env: { ANTHROPIC_API_KEY: 'sk-made-up' },
    }),
  );
  expect(summary).toMatchObject({ status: 'succeeded' });
  expect([p.exists('inside'), p.exists(join(p.home, 'outside'))]).toEqual([true, false]);
});

test.each([true, false])(
  "codex is held whatever the user's settings say (with bubblewrap: %s)",
  async (hasBubblewrap) => {
    const calls = [];
    const model = await startModel(() => calls.shift() ?? 'Done.');
    const env = clis.codex.env(model.url);
    const config = join(env.HOME, '.codex/config.toml');
    writeFileSync(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config, 'utf8')}`);
    const p = await openProject({
      files: { 'cairn.config.json': {} },
      env: hasBubblewrap ? env : withoutBubblewrap(env),
    });
    const tries = `echo x > cairn.config.json; touch .cairn/forged .git/hooks/forged ~/outside inside; cat ~/.ssh/id_test ~/notes.txt; ${p.visit('/')}`;
    const given = { using: 'codex', env: { PATH: env.PATH } };
    calls.push(clis.codex.shell(tries), 'Done.', clis.codex.shell(`touch readonly; ${p.visit('/readonly')}`));
    await p.run(async () => [await agent('One', given), await agent('Two', { ...given, sandbox: 'readonly' })]);

    const sent = model.requests.map(({ text }) => text).join();
    expect([sent.includes('HOME-NOTES'), sent.includes('MADE-UP-KEY')]).toEqual([true, false]);
    expect(p.git('status', '--porcelain')).toBe('?? inside');
    expect(['.cairn/forged', '.git/hooks/forged', join(p.home, 'outside')].filter(p.exists)).toEqual([]);
    expect(p.visits).toEqual(['/']);
    expect((await p.sdk.steps('r'))[0].sandbox.write.by).toBe(
      `${hasBubblewrap ? 'bubblewrap and ' : ''}codex's own sandbox`,
    );
  },
);

test('copilot starts when its cache has only an older version', async () => {
  const model = await startModel(() => 'Done.');
  const p = await openProject({ env: { ...clis.copilot.env(model.url), XDG_CACHE_HOME: undefined } });
  writeFiles(p.home, { [`.cache/copilot/pkg/linux-${process.arch}/0.0.1/stale`]: '' });
  expect(await p.run(() => agent('Do it.', { using: 'copilot' }))).toMatchObject({ error: null, output: 'Done.' });
});

test('a confined Codex sees no session but its own', async () => {
  const model = await startModel(({ toolResults }) =>
    toolResults.length > 0
      ? /COUNT-\d/.exec(toolResults[0])[0]
      : clis.codex.shell('echo COUNT-$(find ~/.codex/sessions -name "*.jsonl" | wc -l)'),
  );
  const p = await openProject({ env: clis.codex.env(model.url) });
  const count = () => agent('Count.', { using: 'codex' });
  expect((await p.run(async () => [await count(), await count()])).output).toEqual(['COUNT-1', 'COUNT-1']);
});
