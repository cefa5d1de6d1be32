import { CairnError } from '../core/errors.ts';
import type { Secrets } from '../process/secrets.ts';
import type { Output } from './executor.ts';

const OUTPUT_IN_MESSAGE = 2_000;

/** Throws unless the command that makes a new checkout ready has succeeded. */
export function checkSetup(command: string, { exitCode, stdout, stderr }: Output, secrets: Secrets): void {
  if (exitCode === 0) return;
  const output = secrets.mask(`${stdout}${stderr}`).trim().slice(-OUTPUT_IN_MESSAGE);
  const message = `The worktree's set-up, \`${command}\`, exited with code ${exitCode}.\n${output}`;
  throw new CairnError('SETUP_FAILED', message.trimEnd(), {
    hint: 'Mend `worktreeSetup` in cairn.config.json, or the `setup` option.',
  });
}

export function setupChanged(paths: string[]): CairnError {
  const message = `The worktree's set-up changed ${paths.slice(0, 10).join(', ')}, which would land with the work.`;
  return new CairnError('SETUP_FAILED', message, {
    hint: 'Have git ignore what it writes, and use a command that leaves lock files alone, such as `npm ci`.',
  });
}
