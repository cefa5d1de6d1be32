// What can be told about a release without running it. Each function gives a list of problems.
import { marked } from 'marked';
import valid from 'semver/functions/valid.js';

const MAX_TARBALL_BYTES = 2_000_000;
const ALWAYS_SHIPPED = ['package.json', 'README.md', 'LICENSE', 'dist/web/index.html'];
const NEVER_SHIPPED = /(^|\/)(node_modules|\.cairn|\.git|\.npmrc|\.env(\..*)?)(\/|$)|\.(map|log|pem|key|tgz|db)$/;

export function versionProblems({ version }, lock) {
  if (valid(version) !== version) return [`The version in package.json, "${version}", is not like 1.2.3.`];
  return [...new Set([lock.version, lock.packages[''].version])]
    .filter((locked) => locked !== version)
    .map((locked) => `package-lock.json has version ${locked}, not ${version}. Run \`npm install\`.`);
}

/** The newest section is the one of this version, and says something. */
export function changelogProblems({ version }, changelog) {
  const tokens = marked.lexer(changelog).filter(({ type }) => type !== 'space');
  const isSection = (token) => token.type === 'heading' && token.depth === 2;
  const at = tokens.findIndex(isSection);
  if (tokens[at]?.text.split(' ')[0] !== version) return [`The first section of CHANGELOG.md must be "## ${version}".`];
  return tokens[at + 1] && !isSection(tokens[at + 1]) ? [] : [`CHANGELOG.md says nothing about ${version}.`];
}

/** `tarball` is what `npm pack --json` prints. */
export function tarballProblems({ bin, exports, files }, tarball) {
  const paths = tarball.files.map(({ path }) => path);
  const has = (wanted) => paths.some((path) => `${path}/`.startsWith(`${wanted}/`));
  const entries = Object.values({ ...bin, ...exports })
    .flatMap((target) => (typeof target === 'string' ? target : Object.values(target)))
    .map((target) => target.replace(/^\.\/|\/\*$/g, ''));
  return [
    ...[...new Set([...ALWAYS_SHIPPED, ...files, ...entries])]
      .filter((wanted) => !has(wanted))
      .map((wanted) => `The tarball lacks ${wanted}.`),
    ...paths.filter((path) => NEVER_SHIPPED.test(path)).map((path) => `The tarball holds ${path}.`),
    ...(tarball.size > MAX_TARBALL_BYTES ? [`The tarball has ${tarball.size} bytes, over ${MAX_TARBALL_BYTES}.`] : []),
  ];
}
