import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { badUsage, CairnError, hasCode, toErrorData } from '../core/errors.ts';

/** Overwrites nothing. */
export function writeNew(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: 'wx' });
  } catch (error) {
    const hint = 'Choose another name.';
    if (hasCode(error, 'EEXIST'))
      throw new CairnError('FILE_EXISTS', `${file} exists, and was left as it is.`, { hint });
    throw badUsage(`${file} cannot be written: ${toErrorData(error).message}`, hint);
  }
}
