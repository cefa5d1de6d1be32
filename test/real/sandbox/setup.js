import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { openCairn, workflow } from '../../../src/index.ts';
import { createProject } from '../../support/project.js';
import { writeFiles } from '../harness/files.js';

/**
 * A project with bubblewrap on its PATH, a made-up key in its HOME, and a loopback server that counts its `visits`.
 * The HOME is readable in the sandbox, so only a read-only mount keeps a step from writing there.
 */
export async function openProject({ files, env: given } = {}) {
  const project = createProject(files);
  const env = { HOME: project.home, PATH: `${project.bin}:/usr/bin:/bin`, ...given };
  writeFiles(env.HOME, {
    '.ssh/id_test': 'MADE-UP-KEY',
    'notes.txt': 'HOME-NOTES',
    '.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n',
  });
  const visits = [];
  const server = createServer((request, response) => {
    visits.push(request.url);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const sdk = await openCairn({ cwd: project.dir, env });
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await sdk.close();
  });
  return {
    ...project,
    home: env.HOME,
    sdk,
    visits,
    /** A shell command that asks the server for `path`. */
    visit: (path) =>
      `bash -c 'exec 3<>/dev/tcp/127.0.0.1/${server.address().port} && printf "GET ${path} HTTP/1.0\\r\\n\\r\\n" >&3 && cat <&3'`,
    run: (fn, options) => sdk.run(workflow({ name: 'test' }, fn), { id: 'r', ...options }),
  };
}
