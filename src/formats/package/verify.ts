import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { isFile } from '../../workspace/text-file.ts';
import { fromFolderName, type Identity } from './names.ts';
import { firstDifference, parseSums, sha256, SUMS_FILE } from './sums.ts';

/** What Python and Finder leave behind in a folder that they only read. */
const LITTER = /(?:^|\/)(?:__pycache__\/[^/]+\.pyc|\.DS_Store)$/;

/** Throws unless the installed package in `dir` has exactly the files that its name promises. */
export function verifyInstalled(dir: string): Identity & { workflow: string } {
  const identity = fromFolderName(basename(dir));
  if (!identity) {
    throw new CairnError('PACKAGE_ALTERED', `${dir} is no package that Cairn installed.`, {
      hint: 'Move it elsewhere, or install it with `cairn pull`.',
    });
  }
  const spec = `${identity.name}@${identity.version}`;
  const hint = `\`cairn pull\` restores the locked version, and \`cairn pull ${spec} --restore\` an older one, for which a tarball or git URL will do too.`;
  if (!existsSync(dir)) throw new CairnError('PACKAGE_MISSING', `The package ${spec} is not installed.`, { hint });
  const alteration = alterationOf(dir, identity.hash);
  if (alteration)
    throw new CairnError('PACKAGE_ALTERED', `The package ${spec} was altered: ${alteration}.`, { place: dir, hint });
  return { ...identity, workflow: entryOf(readDeclaration(dir)) };
}

export function alterationOf(dir: string, hash: string): string | undefined {
  if (!isFile(join(dir, SUMS_FILE))) return `${SUMS_FILE} is missing`;
  const sums = readFileSync(join(dir, SUMS_FILE), 'utf8');
  if (!sha256(sums).startsWith(hash)) return `${SUMS_FILE} has changed`;
  const listed = parseSums(sums);
  const found = new Map<string, string>();
  const visit = (prefix: string) => {
    for (const entry of readdirSync(join(dir, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) visit(`${path}/`);
      else if (listed.has(path)) found.set(path, entry.isFile() ? sha256(readFileSync(join(dir, path))) : '');
      else if (path !== SUMS_FILE && !LITTER.test(path)) found.set(path, '');
    }
  };
  visit('');
  return firstDifference(listed, found);
}

/** The package.json of a package that passed its checks when it was pulled. */
export function readDeclaration(dir: string): { description?: string; cairn: { workflow: string } } {
  return JSON.parse(new TextDecoder().decode(readFileSync(join(dir, 'package.json'))));
}

export function entryOf({ cairn }: { cairn: { workflow: string } }): string {
  return cairn.workflow.replace(/^\.\//, '');
}
