import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { badUsage } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { inScratchFolder } from './folder.ts';
import { KEYWORD } from './manifest.ts';
import { npm, type NpmCall, npmJson, scopeOf } from './npm.ts';

const PUBLIC_HOSTS = ['registry.npmjs.org', 'registry.npmjs.com', 'registry.yarnpkg.com'];
const NPM_DEFAULT = 'https://registry.npmjs.org/';
const SEARCH_LIMIT = 250;
const DOWNLOADS_PATIENCE_MS = 3_000;

export interface Listing {
  name: string;
  version: string;
  description: string | null;
  keywords: string[];
  publishedAt: string | null;
  publisher: string | null;
}

/** The one that a flag or cairn.config.json names. Without one, npm chooses. */
export function namedRegistry(flag: string | undefined, { config }: Project): string | undefined {
  const given = flag ?? config.registry;
  if (given === undefined) return undefined;
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href.replace(/\/?$/, '/');
  throw badUsage(
    'A registry is an http or https address with no password in it.',
    'Write it as http://localhost:4873, and log in with `cairn auth login`.',
  );
}

/** Where npm would go for this package, and whether anyone chose that. */
export async function effectiveRegistry(call: NpmCall): Promise<{ registry: string; isNamed: boolean }> {
  if (call.registry) return { registry: call.registry, isNamed: true };
  const scope = scopeOf(call.name);
  const setting = async (key: string) => /https?:\/\/[^\s"]+/.exec(await npm(['config', 'get', key], call))?.[0];
  const scoped = scope && (await setting(`${scope}:registry`));
  const registry = (scoped || (await setting('registry')) || NPM_DEFAULT).replace(/\/?$/, '/');
  return { registry, isNamed: Boolean(scoped) || registry !== NPM_DEFAULT };
}

/** `registry` means that a registry's own rules say who may read it, whatever is asked of it. */
export function visibilityOf(name: string, registry: string, isPublic = false): 'public' | 'private' | 'registry' {
  if (isPublic) return 'public';
  if (!isPublicHost(registry)) return 'registry';
  if (scopeOf(name)) return 'private';
  throw badUsage(
    `Everyone could read ${name} on ${registry}, since it has no scope.`,
    `Add --public if that is meant, or name it @YOUR-SCOPE/${name}.`,
  );
}

export function upload(
  tarball: Buffer,
  { tag, visibility, otp }: { tag: string; visibility: string; otp?: string },
  call: NpmCall,
) {
  // npm cannot restrict a name with no scope.
  const access = visibility === 'public' ? ['--access=public'] : scopeOf(call.name) ? ['--access=restricted'] : [];
  return inScratchFolder('the package', async (dir) => {
    const file = join(dir, 'package.tgz');
    writeFileSync(file, tarball);
    await npm(['publish', file, `--tag=${tag}`, '--no-dry-run', ...access, ...(otp ? [`--otp=${otp}`] : [])], call);
  });
}

export async function search(query: string, call: NpmCall): Promise<Listing[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  // The blank in front keeps npm from taking a word for a flag.
  const ask = (...terms: string[]) =>
    npmJson<Record<string, unknown>[]>(['search', `--searchlimit=${SEARCH_LIMIT}`, ` ${terms.join(' ')}`], call);
  const workflowsIn = (found: Record<string, unknown>[]) =>
    found.filter(({ keywords }) => [keywords].flat().includes(KEYWORD)).map(toListing);
  const { registry } = await effectiveRegistry(call);
  if (isPublicHost(registry)) return workflowsIn(await ask(`keywords:${KEYWORD}`, ...words));

  // Verdaccio minds letter case and reads no keywords, but lists all that it has for a blank, which others refuse.
  const answers = await Promise.all([ask(...(words.length > 0 ? words : [KEYWORD])), ask().catch(() => [])]);
  const unique = new Map(workflowsIn(answers.flat()).map((listing) => [listing.name, listing]));
  const textOf = ({ name, description, keywords }: Listing) => [name, description, ...keywords].join(' ').toLowerCase();
  return [...unique.values()].filter((listing) => words.every((word) => textOf(listing).includes(word)));
}

/** Newest first. */
export async function versionsOf(name: string, call: NpmCall) {
  type Packument = {
    versions?: string[] | string;
    time?: Record<string, string>;
    'dist-tags'?: Record<string, string>;
  };
  const viewed = await npmJson<Packument | Packument[]>(['view', name, '--prefer-online'], call);
  const { versions = [], time = {}, 'dist-tags': tags = {} } = [viewed].flat().at(-1)!;
  return [versions]
    .flat()
    .reverse()
    .map((version) => ({
      version,
      publishedAt: isoTime(time[version]),
      tags: Object.keys(tags).filter((tag) => tags[tag] === version),
    }));
}

/** npm leaves this out of what it prints, so the registry's search is asked directly, with no login. */
export async function weeklyDownloads(name: string, registry: string): Promise<number | null> {
  try {
    const url = new URL(`-/v1/search?size=20&text=${encodeURIComponent(name)}`, registry);
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOADS_PATIENCE_MS) });
    const { objects } = (await response.json()) as {
      objects: { package: { name: string }; downloads?: { weekly: unknown } }[];
    };
    const weekly = objects.find((each) => each.package.name === name)?.downloads?.weekly;
    return typeof weekly === 'number' ? weekly : null;
  } catch {
    // Few registries count, and none has to.
    return null;
  }
}

function isoTime(given: unknown): string | null {
  return typeof given === 'string' ? new Date(given).toJSON() : null;
}

function isPublicHost(registry: string): boolean {
  return PUBLIC_HOSTS.includes(new URL(registry).hostname.replace(/\.$/, ''));
}

/** Verdaccio gives a package's whole record, where npm gives its latest version. */
function toListing(found: Record<string, unknown>): Listing {
  const {
    name,
    description,
    keywords,
    publisher,
    version = Object(found['dist-tags']).latest,
    date = Object(found.time).modified,
  } = found;
  const text = (value: unknown) => (typeof value === 'string' && value !== '' ? value : null);
  return {
    name: String(name),
    version: String(version),
    description: text(description),
    keywords: [keywords]
      .flat()
      .map(String)
      .filter((keyword) => keyword !== KEYWORD),
    publishedAt: isoTime(date),
    publisher: text(Object(publisher).username),
  };
}
