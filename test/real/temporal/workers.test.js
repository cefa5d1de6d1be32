import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { awaiting } from '../../executors/support.js';
import { until } from '../../support/project.js';
import { clis } from '../harness/clis.js';
import { startModel } from '../harness/model.js';
import { createCluster, useServer } from './cluster.js';

const server = useServer();
const run = (cluster, ...args) => cluster.json('run', 'flow.mjs', '--id', 'r', ...args);

test('steps go by queue, and wait with a word for a worker; the doctor lists workers; SIGTERM drains one', async () => {
  const cluster = createCluster(
    server,
    `const chat = conversation();
     const first = await chat.send('The word is quince. «return env.WORKER»', { queue: 'gpu', timeout: '3s' });
     const second = await chat.send('«return [env.WORKER, heard.includes("qui" + "nce")]»');
     const here = await sh('echo \${WORKER:-here}', { queue: 'local' });
     const last = await sh('touch $SHARED/begun; ${awaiting('go')}; echo $WORKER');
     return [first, second, here.stdout, last.stdout];`,
  );
  const running = cluster.start('run', 'flow.mjs', '--json');
  await until(() => running.output.stderr.includes('No worker is taking steps from the queue "gpu"'));
  expect(running.output.stderr).toContain(`/ on ${cluster.origin}: HEAD with its history, the run's edits`);
  const [plain] = await Promise.all([
    cluster.startWorker('plain'),
    cluster.startWorker('big', { args: ['--queue', 'gpu'] }),
  ]);

  await until(() => cluster.exists(cluster.shared('begun')));
  const { checks } = await cluster.json('doctor', '--queue', 'gpu', '--queue', 'idle');
  const named = Object.fromEntries(checks.map((check) => [check.name, check]));
  expect(named).toMatchObject({
    temporal: { status: 'ok' },
    remote: { status: 'ok' },
    [`queue ${cluster.queue}`]: { detail: expect.stringMatching(/^plain asked for work/) },
    'queue gpu': { detail: expect.stringMatching(/^big asked for work/) },
    'queue idle': { status: 'warning', fix: expect.stringContaining('--queue idle') },
  });

  plain.kill('SIGTERM');
  await until(() => plain.output.stderr.includes('takes no more'));
  cluster.write(cluster.shared('go'), '');
  expect((await running.done).json.output).toEqual(['big', 'plain,true', 'here', 'plain']);
  expect(await plain.done).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('plain has stopped') });
  expect(cluster.git('-C', plain.cwd, 'status', '--short')).toBe('');
});

test('uncommitted work goes only with consent, also when it appears during the run', async () => {
  const cluster = createCluster(
    server,
    `await sh('echo run > made; touch $SHARED/begun; ${awaiting('go')}');
     return (await worktree('w', () => sh('cat made draft'))).value.lines;`,
  );
  await cluster.startWorker('one');
  cluster.write('draft', 'private\n');
  const refused = await cluster.cairn('run', 'flow.mjs');
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/draft[^]*--push-uncommitted/) });

  cluster.git('clean', '--force');
  const running = cluster.start('run', 'flow.mjs', '--id', 'r', '--json');
  await until(() => cluster.exists(cluster.shared('begun')));
  cluster.write('draft', 'private\n');
  cluster.write(cluster.shared('go'), '');
  const error = { code: 'UNCOMMITTED_WORK', message: expect.stringMatching(/remote: draft\.$/) };
  expect((await running.done).json).toMatchObject({ status: 'interrupted', error });
  expect(cluster.remoteObjects()).not.toContain('private');

  expect(await cluster.json('resume', 'r', '--push-uncommitted')).toMatchObject({ output: ['run', 'private'] });
});

test('edits that collide are kept on a ref, and a resume makes them again on the new files', async () => {
  const cluster = createCluster(
    server,
    `await parallel(['a', 'b'].map((name) => () => sh(\`touch $SHARED/\${name}; ${awaiting('a')}; ${awaiting('b')}; echo \${name} >> log\`)));`,
    { files: { log: 'start\n' } },
  );
  await cluster.startWorker('one');
  const { status, failures } = await run(cluster);
  expect([status, failures]).toMatchObject([
    'partial',
    [{ error: { code: 'EDIT_CONFLICT', details: { paths: ['log'] } } }],
  ]);
  const setAside = cluster.git('show', `${failures[0].error.details.ref}:log`).split('\n');
  expect([...cluster.lines('log'), ...setAside].sort()).toEqual(['a', 'b', 'start', 'start']);

  expect(await cluster.json('resume', 'r')).toMatchObject({ status: 'succeeded', counts: { ran: 1 } });
  expect(cluster.lines('log').sort()).toEqual(['a', 'b', 'start']);
});

test('no secret reaches Temporal or the remote, and what cannot travel is refused', async () => {
  const cluster = createCluster(
    server,
    `const { DEPLOY_TOKEN, DB_PASSWORD, OURS_TOKEN } = process.env;
     const env = { DEPLOY_TOKEN, PGPASSWORD: DB_PASSWORD };
     const mcp = { api: { url: 'https://example.invalid', headers: { Authorization: 'Bearer ' + DEPLOY_TOKEN } } };
     const long = ' '.repeat(100_000);
     return {
       command: (await sh('echo $DEPLOY_TOKEN $PGPASSWORD > $SHARED/got; echo $THEIR_TOKEN; sleep 1.5', { env })).stdout,
       agent: await agent(DEPLOY_TOKEN + long + '«return turn.mcp.api.headers.Authorization.length»', { mcp }),
       inFile: await code(sh('echo $THEIR_TOKEN > leak')),
       notOnWorker: await code(sh('true', { env: { OURS_TOKEN } })),
       computed: await code(sh('true', { env: { ONE_TIME_TOKEN: 'made-up-' + 1234 } })),
       board: await code(agent('«»', { boardTools: true })),
       server: await code(agent('«»', { mcp: { own: { command: 'no-such-server' } } })),
       artifact: await code(sh('touch built', { artifacts: ['built'] })),
       tag: await code(sh('git tag v1')),
       build: await code(sh('touch built')),
     };`,
    {
      files: { '.gitignore': 'built\n' },
      env: { DEPLOY_TOKEN: 'ours-1234567890', DB_PASSWORD: 'hunter2', OURS_TOKEN: 'only-ours-1234' },
    },
  );
  const env = {
    DEPLOY_TOKEN: 'theirs-123456',
    DB_PASSWORD: 'letmein',
    THEIR_TOKEN: 'only-theirs-1234',
    OURS_TOKEN: '',
  };
  await cluster.startWorker('one', { env });
  expect((await run(cluster)).output).toEqual({
    command: '[secret:THEIR_TOKEN]',
    agent: '20',
    inFile: 'SECRET_IN_FILES',
    notOnWorker: 'MISSING_VARIABLE',
    ...{ computed: 'NOT_PORTABLE', board: 'NOT_PORTABLE', server: 'NOT_PORTABLE' },
    ...{ artifact: 'NOT_PORTABLE', tag: 'NOT_PORTABLE', build: 'ok' },
  });
  expect(cluster.read(cluster.shared('got'))).toBe('theirs-123456 letmein\n');
  expect((await cluster.cairn('logs', 'r')).stdout).toContain('Git ignores built, so it stays on the worker');

  const history = execFileSync('sh', ['-c', 'cat state.db*'], { cwd: server.dir, encoding: 'latin1', maxBuffer: 1e9 });
  for (const stored of [history, cluster.remoteObjects()]) {
    expect(stored.includes('[secret:DEPLOY_TOKEN]')).toBe(true);
    expect(stored.match(/ours-1234|hunter2|theirs-1234|letmein|made-up-1234/)).toBe(null);
  }
});

test("a sandbox holds on the worker, where an agent CLI has that worker's login", async () => {
  const cluster = createCluster(
    server,
    `const confined = (text, sandbox) => code(sh(text, { sandbox }));
     return [
       await agent('Write the file.', { using: 'claude' }),
       await confined('git log | grep Start; git status --short; touch allowed', 'workspace-write'),
       await confined('touch denied', 'readonly'),
       await confined('echo >> flow.mjs', 'workspace-write'),
       await confined('touch $HOME/denied', 'workspace-write'),
     ];`,
  );
  let calls = 0;
  const model = await startModel(() => (calls++ === 0 ? clis.claude.shell('echo made > by-claude') : 'Done.'));
  await cluster.startWorker('one', { env: clis.claude.env(model.url) });
  expect((await run(cluster)).output).toEqual(['Done.', 'ok', 'COMMAND_FAILED', 'COMMAND_FAILED', 'COMMAND_FAILED']);
  expect(cluster.git('status', '--short').split('\n')).toEqual(['?? allowed', '?? by-claude']);
  expect((await cluster.json('steps', 'r'))[1].sandbox.write).toEqual({ enforced: true, by: 'bubblewrap' });
});

test('both ends use a namespace, TLS with a client certificate, and an API key', async () => {
  const cluster = createCluster(server, `return (await sh('echo $WORKER')).stdout;`);
  const [cert, key] = ['cert.pem', 'key.pem'].map(cluster.outside);
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=temporal.test
    -addext subjectAltName=DNS:temporal.test -addext basicConstraints=critical,CA:FALSE`;
  execFileSync('openssl', [...request.split(/\s+/), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const address = await startGate(readFileSync(cert), readFileSync(key), 'Bearer key-1234567890');
  Object.assign(cluster.env, {
    TEMPORAL_NAMESPACE: 'team',
    TEMPORAL_API_KEY: 'key-1234567890',
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_CERT_PATH: cert,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  });
  await cluster.startWorker('one', { args: ['--temporal', address] });
  expect(await run(cluster, '--temporal', address)).toMatchObject({ output: 'one' });
  // The keys are the same either way.
  expect(await cluster.json('resume', 'r', '--temporal', 'off')).toMatchObject({ counts: { ran: 0, reused: 1 } });

  for (const [env, message] of [
    [{ TEMPORAL_API_KEY: 'another' }, 'refused: Wrong key'],
    [{ TEMPORAL_NAMESPACE: 'nobody' }, 'refused: Namespace nobody is not found'],
    [{ TEMPORAL_TLS: 'false' }, 'cannot be reached'],
  ]) {
    const { exitCode, stderr } = await cluster.cairn('run', 'flow.mjs', '--temporal', address, { env });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
});

/** Stands before the development server, which has neither TLS nor keys, and asks for both. */
async function startGate(cert, key, authorization) {
  const upstream = connect(`http://${server.address}`).on('error', () => {});
  const gate = createSecureServer({ cert, key, ca: cert, requestCert: true }).on('stream', (stream, headers) => {
    stream.on('error', () => {});
    const refusal = { 'content-type': 'application/grpc', 'grpc-status': '16', 'grpc-message': 'Wrong key' };
    if (headers.authorization !== authorization) return stream.respond(refusal, { endStream: true });
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => {});
    let trailers;
    stream.on('close', () => call.close()).on('wantTrailers', () => stream.sendTrailers(trailers ?? {}));
    stream.pipe(call).on('trailers', (sent) => (trailers = sent));
    call.on('response', (response) => {
      if (stream.destroyed) return;
      const isWhole = 'grpc-status' in response;
      stream.respond(response, { endStream: isWhole, waitForTrailers: !isWhole });
      if (!isWhole) call.pipe(stream);
    });
  });
  await once(gate.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (gate.close(), upstream.destroy()));
  return `127.0.0.1:${gate.address().port}`;
}
