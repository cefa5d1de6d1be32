/**
 * The source of `refusal(root, path)`, for the hooks and extensions that check an agent's edit tools in its own
 * process. It gives a reason unless the path, with its links followed, is in the workspace and in no protected folder.
 */
export const WRITE_GUARD = String.raw`
import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

function followLinks(path) {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(followLinks(dirname(path)), basename(path));
}

function refusal(root, path) {
  try {
    const inside = relative(realpathSync(root), followLinks(resolve(root, path)));
    const isProtected = inside.split(sep).some((part) => /^(\.\.|\.git|\.cairn)$/i.test(part));
    // Agents expand these in their own ways.
    const isAmbiguous = /^(~|@|file:)|(^|[\\/])\.\.([\\/]|$)/.test(path);
    if (!isProtected && !isAmbiguous && !isAbsolute(inside)) return undefined;
  } catch {}
  return 'Cairn denies writing to ' + path + '. Give a plain path in ' + root + ', outside .git and .cairn.';
}
`;

export const WRITE_DENIED = /Cairn denies writing/;
