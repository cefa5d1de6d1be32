import { fileURLToPath } from 'node:url';

const FRAME = /^\s+at (?:.*? \(|async )?((?:file:\/\/|\/|[A-Z]:\\).+?):(\d+):(\d+)\)?$/gm;
const OWN_FOLDER = fileURLToPath(import.meta.url).replace(/(.*[\\/](?:dist|src)[\\/]).*/, '$1');

/** The innermost frame of the user's own code in a stack. */
export function userFrame({ stack }: { stack?: unknown }): { file: string; line: number; column: number } | undefined {
  for (const [, location = '', line, column] of String(stack).matchAll(FRAME)) {
    const file = location.startsWith('file:') ? fileURLToPath(location) : location;
    if (file.startsWith(OWN_FOLDER) || file.includes('node_modules')) continue;
    return { file, line: Number(line), column: Number(column) };
  }
  return undefined;
}

export function placeOf(error: { stack?: unknown }): string | undefined {
  const frame = userFrame(error);
  return frame && `${frame.file}:${frame.line}:${frame.column}`;
}
