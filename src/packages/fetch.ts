import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { badUsage, CairnError, toErrorData } from '../core/errors.ts';
import { PACKAGE_NAME } from '../formats/package/names.ts';
import type { Contents } from '../formats/package/sums.ts';
import { git, withoutLocation } from '../workspace/git.ts';
import { isFile } from '../workspace/text-file.ts';
import { checkPaths, fromTarball, MAX_TARBALL_BYTES, tarballTooLarge } from './archive.ts';
import { Collector } from './collector.ts';
import { inScratchFolder } from './folder.ts';
import { npm, type NpmCall } from './npm.ts';

export type Spec =
  | { kind: 'registry'; name: string; range?: string }
  | { kind: 'git'; url: string; ref?: string }
  | { kind: 'url'; url: string }
  | { kind: 'file'; file: string };

export const TARBALL = /\.(?:tgz|tar\.gz|tar)$/i;
const GIT_URL = /^(?:(?:git\+)?(?:https?|ssh|git|file):\/\/[^-]|\w[\w.-]*@(?!npm:|file:)\w[\w.-]*:)/;
/** npm takes anything else for a folder or a repository, and runs its scripts. */
const RANGE = /^[\w^~<>=*][\w.^~<>=*| -]*$/;
const DOWNLOAD_PATIENCE_MS = 5 * 60_000;

export function parseSpec(text: string, cwd: string): Spec {
  if (/^https?:\/\//.test(text) && TARBALL.test(URL.parse(text)?.pathname ?? '')) return { kind: 'url', url: text };
  const [address = '', ref] = text.replace(/^github:/, 'https://github.com/').split('#');
  if (GIT_URL.test(address) && !ref?.startsWith('-'))
    return { kind: 'git', url: address.replace(/^git\+/, ''), ref: ref || undefined };
  if (TARBALL.test(text) || (/[\\/]/.test(text) && isFile(resolve(cwd, text))))
    return { kind: 'file', file: resolve(cwd, text) };
  const [, name = '', range] = /^(@?[^@]*)(?:@(.*))?$/s.exec(text)!;
  if (PACKAGE_NAME.test(name) && !TARBALL.test(name) && RANGE.test(range ?? '*'))
    return { kind: 'registry', name, range };
  throw badUsage(
    `"${text}" is no package name, git URL or tarball.`,
    'Write @team/review, review@1.2.0, https://HOST/review.git#v1 or review.tgz. `cairn pack` makes a tarball of a folder.',
  );
}

/** Gives the files, which have not been checked against their hashes yet. */
export async function fetchPackage(spec: Spec, call: NpmCall): Promise<{ contents: Contents; commit?: string }> {
  if (spec.kind === 'git') return fromGit(spec, call);
  if (spec.kind === 'file') return { contents: fromTarball(readTarball(spec.file)) };
  if (spec.kind === 'url') return { contents: fromTarball(await download(spec.url, call.signal)) };
  return inScratchFolder(spec.name, async (dir) => {
    const wanted = `${spec.name}@${spec.range ?? 'latest'}`;
    await npm(['pack', wanted, `--pack-destination=${dir}`, '--prefer-online', '--no-dry-run'], {
      ...call,
      name: spec.name,
    });
    return { contents: fromTarball(readTarball(join(dir, readdirSync(dir)[0]!))) };
  });
}

export function readTarball(file: string): Buffer {
  if (!isFile(file))
    throw new CairnError('UNKNOWN_PACKAGE', `There is no tarball ${file}.`, { hint: 'Check the path.' });
  if (statSync(file).size > MAX_TARBALL_BYTES) throw tarballTooLarge();
  return readFileSync(file);
}

/** As it may be shown and stored: a password, or a signature in the query, stays out. */
export function withoutCredentials(spec: string): string {
  return spec.replace(/^((?:git\+)?https?:\/\/)(?:[^/]*@)?([^?#]*)(?:\?[^#]*)?/, '$1$2');
}

/** Not through npm, which would run the repository's `prepare` script. */
function fromGit({ url, ref = 'HEAD' }: Spec & { kind: 'git' }, { project }: NpmCall) {
  const shown = withoutCredentials(url);
  return inScratchFolder(shown, async (dir) => {
    const env = { ...withoutLocation(project.env), GIT_TERMINAL_PROMPT: '0', GIT_LFS_SKIP_SMUDGE: '1' };
    const settings = ['core.hooksPath=/dev/null', 'core.autocrlf=false', 'core.eol=lf'].flatMap((each) => ['-c', each]);
    const run = (...args: string[]) => git([...settings, ...args], { cwd: dir, env });
    await run('init', '--quiet');
    await run('fetch', '--quiet', '--depth=1', '--no-recurse-submodules', '--', url, ref).catch((error: CairnError) => {
      const reason = String(error.details?.stderr ?? error.message)
        .trim()
        .replaceAll(url, shown);
      throw new CairnError('UNKNOWN_PACKAGE', `${ref} cannot be fetched from ${shown}: ${reason}`, {
        hint: 'Check that `git clone` can reach it. After # comes a branch, a tag or a whole commit id.',
      });
    });
    await run('checkout', '--quiet', 'FETCH_HEAD');
    const collector = new Collector();
    collector.addFolder(dir, '', { isOwn: false });
    checkPaths([...collector.contents.keys()]);
    return { contents: collector.contents, commit: (await run('rev-parse', 'HEAD')).stdout };
  });
}

async function download(url: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    const deadline = AbortSignal.timeout(DOWNLOAD_PATIENCE_MS);
    const response = await fetch(url, { signal: signal ? AbortSignal.any([signal, deadline]) : deadline });
    if (!response.ok) throw new Error(`status ${response.status}`);
    for await (const chunk of response.body ?? []) {
      if ((bytes += chunk.length) > MAX_TARBALL_BYTES) throw tarballTooLarge();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    if (error instanceof CairnError) throw error;
    const shown = withoutCredentials(url);
    const reason = toErrorData(Object(error).cause ?? error).message.replaceAll(url, shown);
    throw new CairnError('UNKNOWN_PACKAGE', `${shown} cannot be fetched: ${reason}.`, {
      hint: 'Check the address, or download the file yourself and pull that.',
    });
  }
}
