import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeCopy } from '../../src/operations/skills/copy.ts';
import { openCairn } from '../../src/sdk.ts';
import { createProject, REPOSITORY } from '../support/project.js';

const TEXT = readFileSync(join(REPOSITORY, 'skills/cairn/SKILL.md'), 'utf8');
const CLAUDE = '.claude/skills/cairn/SKILL.md';
const SHARED = '.agents/skills/cairn/SKILL.md';

async function setUp(files, env = () => ({})) {
  const project = createProject({ 'cairn.config.json': {}, 'src/a.js': '', ...files }, { git: false });
  const cairn = await openCairn({ cwd: project.path('src'), env: { ...project.env, ...env(project) } });
  onTestFinished(() => cairn.close());
  return {
    project,
    cairn,
    install: async (options) => (await cairn.skillInstall(undefined, options)).map(({ status }) => status),
    list: async () => (await cairn.skillList())[0].copies.map(({ status }) => status),
  };
}

test("two copies at the project's root serve every agent, and nothing else is written", async () => {
  const { project, install, list } = await setUp({ '.claude/settings.json': '{ }' });
  expect(await list()).toEqual(['absent', 'absent']);
  expect(await install()).toEqual(['installed', 'installed']);
  expect([CLAUDE, SHARED, '.claude/settings.json'].map(project.read)).toEqual([TEXT, TEXT, '{ }']);
  expect(readdirSync(project.dir).sort()).toEqual(['.agents', '.claude', 'cairn.config.json', 'src']);
  expect(readdirSync(project.home)).toEqual(['.gitconfig']);
  expect(await list()).toEqual(['current', 'current']);
  expect(await install()).toEqual(['unchanged', 'unchanged']);
});

test.each([
  [{ agent: 'claude' }, `project/${CLAUDE}`],
  [{ agent: 'pi' }, `project/${SHARED}`],
  [{ agent: 'claude', global: true }, `home/${CLAUDE}`],
  [{ agent: 'codex', global: true }, `home/${SHARED}`],
  [{ agent: 'claude', global: true }, 'moved/skills/cairn/SKILL.md', 'CLAUDE_CONFIG_DIR'],
  [{ agent: 'copilot', global: true }, 'moved/skills/cairn/SKILL.md', 'COPILOT_HOME'],
  [{ agent: 'gemini', global: true }, `moved/${SHARED}`, 'GEMINI_CLI_HOME'],
  [{ dir: 'my skills' }, 'project/src/my skills/cairn/SKILL.md'],
])('%j writes only %s', async (options, file, variable = 'UNUSED') => {
  const { project, install } = await setUp({}, ({ outside }) => ({ [variable]: outside('moved') }));
  expect(await install(options)).toEqual(['installed']);
  expect(project.read(project.outside(file))).toBe(TEXT);
});

test('a copy of an older version is updated, even after git changed its line endings', async () => {
  const { project, install, list } = await setUp();
  writeCopy(new Map([['SKILL.md', Buffer.from('An older\nversion\n')]]), project.path(dirname(CLAUDE)));
  project.write(CLAUDE, '\ufeffAn older\r\nversion\r\n');
  project.edit('.claude/skills/cairn/.cairn-installed', '\n', '\r\n');
  expect(await list()).toEqual(['outdated', 'absent']);
  expect(await install()).toEqual(['updated', 'installed']);
  expect(project.read(CLAUDE)).toBe(TEXT);
});

test('an edit stays until it is forced, and added files stay even then', async () => {
  const { project, install, list } = await setUp({ '.agents/skills/cairn/notes.md': 'Mine' });
  await install({ agent: 'codex' });
  project.write(SHARED, `${TEXT}\nOur own rule.`);
  expect(await list()).toEqual(['absent', 'changed']);
  await expect(install()).rejects.toMatchObject({ code: 'FILE_EXISTS', message: expect.stringContaining(SHARED) });
  expect(project.read(SHARED)).toContain('Our own rule.');
  expect(project.exists('.claude')).toBe(false);
  expect(await install({ force: true })).toEqual(['installed', 'replaced']);
  expect([SHARED, '.agents/skills/cairn/notes.md'].map(project.read)).toEqual([TEXT, 'Mine']);
});

test("someone's own skill of that name is not taken for an old copy, and no link is written through", async () => {
  const { project, install } = await setUp({ 'mine.md': 'Mine' });
  mkdirSync(project.path(dirname(CLAUDE)), { recursive: true });
  symlinkSync(project.path('mine.md'), project.path(CLAUDE));
  await expect(install()).rejects.toMatchObject({ code: 'FILE_EXISTS' });
  await install({ force: true });
  expect([CLAUDE, 'mine.md'].map(project.read)).toEqual([TEXT, 'Mine']);
});

test.each([
  ['carin', {}, 'Cairn has no skill "carin".'],
  ['../docs', {}, 'Cairn has no skill "../docs".'],
  ['cairn', { agent: 'cursor' }, 'agent must be one of claude, codex'],
  ['cairn', { dir: 'x', global: true }, '--dir and --global name two places.'],
  ['cairn', { dir: '' }, '--dir is empty.'],
  ['cairn', { dir: 'a.js' }, 'a.js/cairn cannot be written'],
])('%s with %j is refused', async (name, options, message) => {
  const { project, cairn } = await setUp();
  await expect(cairn.skillInstall(name, options)).rejects.toThrow(message);
  expect(readdirSync(project.dir, { recursive: true }).sort()).toEqual(['cairn.config.json', 'src', 'src/a.js']);
});

test('the command line says where the skill went, and exits 2 rather than lose an edit', async () => {
  const project = createProject({}, { git: false });
  expect((await project.cairn('skill', 'install', '--global')).stdout).toMatch(/installed +\S+\.agents\S+ +codex, /);
  expect(existsSync(join(project.home, CLAUDE))).toBe(true);
  project.write(join(project.home, CLAUDE), 'Mine');
  expect((await project.cairn('skill', 'list', '--global')).stdout).toMatch(/^cairn: Write.*changed.*current/s);
  expect(await project.cairn('skill', 'install', '--global')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('--force'),
  });
});
