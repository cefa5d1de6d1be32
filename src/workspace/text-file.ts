import { readFileSync, statSync } from 'node:fs';
import { CairnError, hasCode, toErrorData } from '../core/errors.ts';
import { withUnixNewlines } from '../core/key.ts';
import { MAX_RESULT_LENGTH } from '../core/result.ts';

const decoder = new TextDecoder('utf-8', { fatal: true });

/** The one reader of the files that people write. A byte order mark and CRLF make no difference. */
export function readText(file: string, maxBytes = MAX_RESULT_LENGTH): string {
  const refuse = (reason: string, hint: string) =>
    new CairnError('UNREADABLE_FILE', `${file} cannot be read: ${reason}.`, { hint });
  try {
    if (statSync(file).size <= maxBytes) return withUnixNewlines(decoder.decode(readFileSync(file)));
  } catch (error) {
    if (hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw refuse('it is not UTF-8 text', 'Save it as UTF-8.');
    throw refuse(
      hasCode(error, 'ENOENT') ? 'there is no such file' : toErrorData(error).message,
      'Check the path and its permissions.',
    );
  }
  throw refuse(
    `it is over the limit of ${maxBytes / 2 ** 20} MB`,
    'Keep large data in a file of its own, and pass its path.',
  );
}

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
