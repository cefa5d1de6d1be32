import { lstatSync, readdirSync, readlinkSync, renameSync, symlinkSync } from 'node:fs';
import { realPath } from './mounts.ts';

/** In a workspace, what git, Cairn or an agent would later obey with the user's own access. */
export const PROTECTED_NAMES =
  `.git .husky .cairn .cairn-packages cairn.lock.json cairn.config.json .claude .mcp.json .codex .gemini .opencode opencode.json
  opencode.jsonc .pi .github/hooks .github/copilot`.split(/\s+/);

const LOOK_EVERY_MS = 100;

/**
 * A mount protects only what exists, and no link. A stand-in would have to be made in the user's own folder. So these
 * paths are watched, and what appears at one is renamed. Gives the function that takes a last look.
 */
export function watchProtected(paths: string[], onDenied: (path: string) => void): () => void {
  const watched = paths
    .map((path) => ({ path, link: linkAt(path) }))
    .filter(({ path, link }) => link !== undefined || !realPath(path));
  const look = () => {
    for (const { path, link } of watched) {
      try {
        if (link === undefined ? isEmpty(path) : linkAt(path) === link) continue;
        if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, `${path}.denied-${Date.now()}`);
        if (link !== undefined) symlinkSync(link, path);
        onDenied(path);
      } catch {
        // It changed again meanwhile. The last look comes when nothing runs any more.
      }
    }
  };
  const timer = setInterval(look, LOOK_EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    look();
  };
}

function linkAt(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** An agent's own sandbox makes empty stand-ins. */
function isEmpty(path: string): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  return !found || (found.isDirectory() ? readdirSync(path).length === 0 : found.size === 0);
}
