import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadProfile } from '../../src/executors/profile-file.ts';
import { allowsCommand, covers, toPolicy } from '../../src/process/sandbox/profile.ts';
import { createProject } from '../support/project.js';

const HOME = { HOME: '/home/a' };

function load(content) {
  const { dir } = createProject({ 'p.json': content }, { git: false });
  return loadProfile('p.json', [dir]).profile;
}

test("loads Cool Workflow's fields, from a file with a BOM and CRLF", () => {
  const file = {
    schemaVersion: 1,
    id: 'notes',
    title: 'Notes',
    readPaths: ['$cwd', '$inputPath', '$runDir/plan'],
    writePaths: ['$cwd/notes/', '$artifactsDir'],
    workerOutput: { result: true },
    execute: { mode: 'allowlist', allow: ['npm test'], deny: ['rm'] },
    network: { mode: 'none' },
    env: { inherit: false, expose: ['CI'] },
    hostInstructions: ['Be careful'],
    metadata: {},
  };
  expect(load(`\uFEFF${JSON.stringify(file, null, 2).replaceAll('\n', '\r\n')}`)).toEqual({
    name: 'notes',
    read: ['.'],
    write: ['notes'],
    commands: ['npm test'],
    deniedCommands: ['rm'],
    network: [],
    env: { inherit: false, expose: ['CI'], deny: [] },
  });
});

test('what a file leaves out is denied, or is as in the built-in that it extends', () => {
  expect(load({})).toMatchObject({
    name: 'p',
    read: [],
    write: [],
    commands: [],
    network: [],
    env: { inherit: false },
  });
  expect(load({ extends: 'workspace-write', writePaths: ['docs'] })).toMatchObject({
    read: ['/'],
    write: ['docs'],
    network: 'any',
  });
});

test.each([
  [{ writePath: [] }, 'Did you mean "writePaths"'],
  [{ writePaths: ['../other'] }, 'may not hold ".."'],
  [{ readPaths: ['$HOME'] }, 'no variable but $cwd'],
  [{ readPaths: ['src/**'] }, 'takes no patterns'],
  [{ readPaths: 'src' }, 'readPaths must be a list of texts'],
  [{ readPaths: [''] }, 'readPaths must be a list of texts'],
  [{ execute: { mode: 'all' } }, 'execute.mode must be none, allowlist or any'],
  [{ extends: 'workspace-write', execute: { allow: ['ls'] } }, 'needs the mode "allowlist"'],
  [{ extends: 'none' }, 'extends must be'],
  [{ schemaVersion: 2 }, 'schemaVersion must be 1'],
  ['{ "id": ', 'JSON'],
  ['[]', 'must be an object'],
])('refuses %j', (content, message) => {
  expect(() => load(content)).toThrow(
    expect.objectContaining({ code: 'INVALID_PROFILE', message: expect.stringContaining(message) }),
  );
});

test('two profiles together allow a path or a command exactly when both do', () => {
  const paths = ['.', 'src', 'src/a', 'docs', '/data', '/data/sets', '~'];
  const lines = ['ls', 'npm test'];
  const profile = fc.record({
    name: fc.constant('p'),
    read: fc.subarray([...paths, '/']),
    write: fc.subarray(paths),
    commands: fc.oneof(fc.constant('any'), fc.subarray(lines)),
    deniedCommands: fc.subarray(lines),
    network: fc.constantFrom('any', []),
    env: fc.constant({ inherit: true, expose: [], deny: [] }),
  });
  const rights = (...profiles) => {
    const policy = toPolicy(profiles, '/w', HOME);
    const places = ['/w', '/w/src/a/b', '/w/src', '/w/docs', '/data/sets', '/data', '/home/a/x', '/etc'];
    return [
      ...places.flatMap((path) => [covers(policy.read, path), covers(policy.write, path)]),
      ...lines.map((line) => allowsCommand(policy, line)),
      policy.network === 'any',
    ];
  };
  const property = fc.property(profile, profile, (a, b) => {
    const other = rights(b);
    expect(rights(a, b)).toEqual(rights(a).map((right, index) => right && other[index]));
  });
  fc.assert(property, { seed: 5 });
});

test('a credential that only one of two profiles names stays hidden', () => {
  const plain = loadProfile('readonly', []).profile;
  const naming = { ...plain, read: ['/', '~/.ssh'], env: { ...plain.env, expose: ['NPM_TOKEN'] } };
  for (const pair of [
    [plain, naming],
    [naming, plain],
  ]) {
    expect(toPolicy(pair, '/w', HOME)).toMatchObject({ read: ['/', '/w'], env: { expose: [] } });
  }
});
