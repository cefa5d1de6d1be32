import { execFile } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { REPOSITORY } from '../support/project.js';

/** Runs a program with this process's environment, where npm's settings are, and gives what it printed. */
export async function run(cwd, command, ...args) {
  const env = { ...process.env, npm_config_prefer_offline: 'true', npm_config_audit: 'false' };
  const { stdout, stderr } = await promisify(execFile)(command, args, { cwd, env });
  return { stdout: stdout.trimEnd(), stderr };
}

/** Makes `dir` what a fresh clone would be if the working tree were committed. */
export async function copyCheckout(dir) {
  const { stdout } = await run(REPOSITORY, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(REPOSITORY, file)))) {
    cpSync(join(REPOSITORY, file), join(dir, file));
  }
  const settings = ['user.name=Test', 'user.email=test@example.invalid', 'commit.gpgSign=false'];
  await run(dir, 'git', 'init', '--quiet');
  await run(dir, 'git', 'add', '--all');
  await run(dir, 'git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '--quiet', '--message', 'Copy');
}
