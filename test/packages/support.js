import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import which from 'which';
import { fromTarball } from '../../src/packages/archive.ts';
import { openCairn } from '../../src/sdk.ts';
import { createProject } from '../support/project.js';

export const SKILL = '---\nname: style\ndescription: The house style\n---\nBe brief.\n';

/** The folder `review` of an author. Its run waits at a gate, and then reads a file of the package. */
export function reviewPackage(version = '1.0.0', name = '@team/review') {
  return {
    'review/package.json': { name, version, description: 'Reviews a folder', cairn: { workflow: 'flow.yaml' } },
    'review/flow.yaml': `inputs: { dir: { type: string, default: src, description: The folder to review } }
steps:
  - { id: look, agent: { file: prompts/look.md }, sandbox: readonly, skills: [style] }
  - { id: gate, approve: Go on? }
  - { id: say, run: [cat, '\${{ workflow.dir }}/word.txt'] }
`,
    'review/prompts/look.md': `Review \${{ inputs.dir }} as of ${version}.`,
    'review/word.txt': `word of ${version}`,
    'review/skills/style/SKILL.md': SKILL,
  };
}

/** A project with Cairn opened in this process as `sdk`. */
export async function opened(files, options) {
  const project = createProject(files, options);
  if (options?.npmrc !== undefined) withNpm(project, options.npmrc);
  project.sdk = await openCairn({ cwd: project.dir, env: project.env });
  onTestFinished(() => project.sdk.close());
  return project;
}

/** Only a process of its own can load a script, as packing one does. */
export async function packApart(project, ...args) {
  const { error, ...packed } = await project.json('pack', ...args);
  if (error) throw Object.assign(new Error(error.message), error);
  return packed;
}

/** The path of a tarball of `review`. */
export async function tarballOf(files = reviewPackage()) {
  const author = await opened(files, { git: false });
  const hasScript = Object.keys(files).some((path) => path.endsWith('.mjs'));
  return (await (hasScript ? packApart(author, 'review') : author.sdk.pack('review'))).file;
}

export function textsIn(tarball) {
  return Object.fromEntries([...fromTarball(readFileSync(tarball))].map(([path, { data }]) => [path, String(data)]));
}

/** Every path under a folder, less git's. */
export function treeOf(dir) {
  return readdirSync(dir, { recursive: true })
    .filter((path) => !/(?:^|\/)\.git(?:\/|$)/.test(path))
    .sort();
}

/** Gives a project the real npm, with no configuration but this. */
export function withNpm(project, npmrc) {
  symlinkSync(which.sync('npm'), join(project.bin, 'npm'));
  project.write(join(project.home, '.npmrc'), npmrc);
  project.env.npm_config_globalconfig = project.outside('no-npmrc');
  return project;
}

/** Just enough of a registry, which unlike Verdaccio also counts downloads. `uploads` has what npm sent. */
export async function startRegistry() {
  const packuments = new Map();
  const tarballs = new Map();
  const uploads = [];
  const add = (manifest, tarball, tag = 'latest') => {
    const { name, version } = manifest;
    const path = `/${name}/-/${version}.tgz`;
    const dist = { tarball: url + path, integrity: `sha512-${createHash('sha512').update(tarball).digest('base64')}` };
    const packument = packuments.get(name) ?? { name, versions: {}, time: {}, 'dist-tags': {} };
    packument.versions[version] = { ...manifest, dist };
    packument.time[version] = new Date().toISOString();
    packument['dist-tags'][tag] = version;
    packuments.set(name, packument);
    tarballs.set(path, tarball);
  };
  const answer = async (request) => {
    const path = decodeURIComponent(new URL(request.url, url).pathname);
    if (path === '/-/whoami') return { username: 'author' };
    if (path === '/-/v1/search') {
      const latest = [...packuments.values()].map(({ versions, 'dist-tags': tags, time }) => ({
        ...versions[tags.latest],
        date: time[tags.latest],
      }));
      return { objects: latest.map((each) => ({ package: { ...each, maintainers: [] }, downloads: { weekly: 42 } })) };
    }
    if (request.method !== 'PUT') return tarballs.get(path) ?? packuments.get(path.slice(1));
    const body = await json(request);
    uploads.push(body);
    const [{ data }] = Object.values(body._attachments);
    add(Object.values(body.versions)[0], Buffer.from(data, 'base64'), Object.keys(body['dist-tags'])[0]);
    return { ok: true };
  };
  const server = createServer(async (request, response) => {
    const found = await answer(request);
    response.writeHead(found ? 200 : 404).end(Buffer.isBuffer(found) ? found : JSON.stringify(found ?? {}));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return {
    url,
    uploads,
    npmrc: `registry=${url}\n${url.slice('http:'.length)}/:_authToken=made-up\n`,
    add: (file, manifest = JSON.parse(textsIn(file)['package.json'])) => add(manifest, readFileSync(file)),
  };
}
