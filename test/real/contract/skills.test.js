import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { clis } from '../harness/clis.js';
import { temporaryDir } from '../harness/files.js';
import { startModel } from '../harness/model.js';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));

/** Each CLI as a person starts it, in a project that they trust. */
const ARGUMENTS = {
  claude: ['--print', 'Hello'],
  codex: ['exec', 'Hello'],
  copilot: ['--allow-all-tools', '--prompt', 'Hello'],
  opencode: ['run', 'Hello'],
  pi: ['--approve', '--print', 'Hello'],
  gemini: ['--prompt', 'Hello'],
};

test.for(Object.keys(ARGUMENTS))('%s finds the skill in the project and in the home folder', async (name) => {
  const model = await startModel(() => 'Done.');
  const place = { cwd: temporaryDir(), env: { ...clis[name].env(model.url), GEMINI_CLI_TRUST_WORKSPACE: 'true' } };
  execFileSync('git', ['init', '--quiet'], place);
  // Under one name, the first copy would hide the second.
  const installAs = (alias, ...flags) => {
    const command = [CLI, 'skill', 'install', '--agent', name, '--json', ...flags];
    const [{ dir }] = JSON.parse(execFileSync(process.execPath, command, place));
    const file = join(dir, 'SKILL.md');
    writeFileSync(file, readFileSync(file, 'utf8').replace('name: cairn', `name: ${alias}`));
    renameSync(dir, join(dir, '..', alias));
    return alias;
  };
  const aliases = [installAs('cairn-of-project'), installAs('cairn-of-home', '--global')];

  const running = promisify(execFile)(name, ARGUMENTS[name], { ...place, timeout: 100_000 });
  running.child.stdin.end();
  await running;
  expect(aliases.filter((alias) => model.bodies.join().includes(alias))).toEqual(aliases);
});
