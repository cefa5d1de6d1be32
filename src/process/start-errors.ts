import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Program } from './types.ts';
import { findProgram } from './which.ts';

/** Names the place and never the value, which may be a secret. */
export function refuseNul({ command, args, cwd, env }: Program): void {
  const refuse = (place: string, text = '') => {
    if (!text.includes('\0')) return;
    throw new CairnError(
      'INVALID_ARGUMENT',
      `Cannot start ${JSON.stringify(command)}: ${place} holds a NUL character`,
      {
        hint: 'No program can be given one there. Remove it, or pass the value through stdin or a file.',
      },
    );
  };
  refuse('its name', command);
  refuse('the working directory', cwd);
  for (const [index, arg] of args.entries()) refuse(`argument ${index + 1}`, arg);
  for (const [name, value] of Object.entries(env)) refuse(`the variable ${JSON.stringify(name)}`, name + value);
}

export function explainStartError(cause: NodeJS.ErrnoException, { command, cwd, env }: Program): CairnError {
  if (cause instanceof CairnError) return cause;
  const error = (code: string, reason: string, hint: string) =>
    new CairnError(code, `Cannot start ${JSON.stringify(command)}: ${reason}`, { hint, cause });

  // The system reports a missing directory, program and interpreter with one code.
  if (!isDirectory(cwd)) {
    return error('CWD_NOT_FOUND', `there is no directory ${cwd}`, 'Create it, or correct `cwd`.');
  }
  if (cause.code === 'ENOENT' || cause.code === 'ENOTDIR' || command === '') {
    const file = findProgram(command.includes('/') ? resolve(cwd, command) : command, env);
    return file
      ? error(
          'COMMAND_NOT_EXECUTABLE',
          'its interpreter was not found',
          `Check the #! line of ${file}, and that its lines do not end in CRLF.`,
        )
      : error('COMMAND_NOT_FOUND', 'it was not found', 'Install it, add its folder to PATH, or give its full path.');
  }
  if (cause.code === 'EACCES') {
    return error(
      'COMMAND_NOT_EXECUTABLE',
      'it is not an executable file',
      'Make it executable with `chmod +x`, or run it through its interpreter.',
    );
  }
  if (cause.code === 'E2BIG' || cause.code === 'ENAMETOOLONG') {
    return error(
      'ARGUMENTS_TOO_LONG',
      'its arguments and environment are larger than the system allows',
      'Pass large values through stdin or a file.',
    );
  }
  return error(
    'START_FAILED',
    cause.code ?? cause.message,
    'If the machine is short of memory, processes or open files, lower --concurrency.',
  );
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
