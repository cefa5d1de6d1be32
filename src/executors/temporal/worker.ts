import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Context } from '@temporalio/activity';
import { MAX_TIMER_MS } from '../../core/duration.ts';
import { CairnError, toErrorData } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import { Secrets } from '../../process/secrets.ts';
import { tryLock } from '../../workspace/lock.ts';
import { Repository } from '../../workspace/repository.ts';
import { connectionOptions, withSdk } from './connection.ts';
import { Copies } from './copies.ts';
import type { Clone } from './copy.ts';
import { Exchange, refOf } from './exchange.ts';
import { ACTIVITY, type Envelope, type Order } from './protocol.ts';
import { BEAT_MS, Pulse } from './pulse.ts';
import { Server, type ServerAddress } from './server.ts';
import { Shift, type Workplace } from './shift.ts';

export interface WorkerOptions extends ServerAddress {
  project: Project;
  name: string;
  queue: string;
  remote: string;
  concurrency: number;
  /** It then takes no more, and finishes what it has. */
  signal?: AbortSignal;
  say(line: string): void;
}

const REMEMBERED_REFS = 1_000;

/** Takes attempts from a queue until it is told to stop. Gives how many it took. */
export async function runWorker(options: WorkerOptions): Promise<number> {
  const { project, name, queue, namespace, address, concurrency, signal } = options;
  const [sdk, { Context }] = await withSdk(Promise.all([import('@temporalio/worker'), import('@temporalio/activity')]));
  const clone = await openClone(project);
  const exchange = new Exchange(clone.repository, options.remote);
  const url = await exchange.url();
  // Its errors name the cause, and the worker's own connection would only go on trying.
  await (await Server.open(options, project.env)).close();

  const secrets = new Secrets(project.env);
  for (const { env = {} } of Object.values(project.config.agents ?? {})) secrets.learn(env);
  const say = (line: string) => options.say(secrets.mask(line));
  const folder = claimFolder(project.stateDir);
  const copies = new Copies(clone, folder.dir, 2 * concurrency);
  const attend = attending({ name, project, secrets, copies }, exchange, say);
  let taken = 0;

  installRuntime(sdk, say);
  const connection = await sdk.NativeConnection.connect(connectionOptions(address, project.env));
  try {
    const worker = await sdk.Worker.create({
      ...{ connection, namespace, taskQueue: queue, identity: name },
      maxConcurrentActivityTaskExecutions: concurrency,
      // Each poll that a vanished machine has left open swallows an attempt, until its heartbeat is missed.
      maxConcurrentActivityTaskPolls: 1,
      maxHeartbeatThrottleInterval: BEAT_MS,
      // Temporal would otherwise cancel the attempts at once.
      shutdownGraceTime: MAX_TIMER_MS,
      activities: { [ACTIVITY]: (envelope: Envelope) => (taken++, attend(envelope, Context.current())) },
    });
    const running = worker.run();
    say(`${name} takes up to ${concurrency} at once from the queue "${queue}" at ${address}, with files from ${url}.`);
    const drain = () => {
      say(`${name} takes no more, and stops when it has finished what it has.`);
      worker.shutdown();
    };
    if (signal?.aborted) drain();
    signal?.addEventListener('abort', drain);
    await running.finally(() => signal?.removeEventListener('abort', drain));
    return taken;
  } finally {
    await connection.close();
    await copies.close();
    folder.release();
  }
}

function attending(place: Workplace, exchange: Exchange, say: (line: string) => void) {
  const fetched = new Set<string>();
  return async (envelope: Envelope, context: Context): Promise<Envelope> => {
    const { activityId } = context.info;
    const pulse = new Pulse(context, place.name, place.secrets);
    let shift: Shift | undefined;
    try {
      say(`Began ${activityId}`);
      if (!fetched.has(refOf(envelope))) await exchange.fetch(envelope);
      if (fetched.size > REMEMBERED_REFS) fetched.clear();
      fetched.add(refOf(envelope));
      const order: Order = JSON.parse(await exchange.textOf(envelope));
      shift = new Shift(place, order, pulse, context.cancellationSignal);
      const report = await shift.work();
      const { notFound, timedOut } = context.cancellationDetails ?? {};
      if (notFound || timedOut) throw new Error('Temporal has given it to another worker, or up.');

      const repository = shift.copy?.repository ?? exchange.repository;
      const answer = await exchange.seal(repository, envelope.folder, JSON.stringify(report), report.edits?.commit);
      if (answer.commit) await exchange.push(answer, shift.copy?.objectDir);
      say(`Ended ${activityId}${report.error ? ` with ${report.error.code}` : ''}`);
      return answer;
    } catch (error) {
      const message = place.secrets.mask(toErrorData(error).message);
      say(`Dropped ${activityId}: ${message}`);
      // Temporal would keep the cause as well, and that is not masked.
      // oxlint-disable-next-line preserve-caught-error
      throw new Error(`${place.name}: ${message}`);
    } finally {
      pulse.stop();
      shift?.end();
    }
  };
}

async function openClone({ cwd, env }: Project): Promise<Clone> {
  const hint = 'Start the worker in a whole clone of the project: `git clone URL`, or `git fetch --unshallow`.';
  const unfit = (what: string) => new CairnError('NO_REPOSITORY', `${cwd} is in ${what}.`, { hint });
  const repository = await Repository.find(cwd, env).catch(() => Promise.reject(unfit('no repository with a commit')));
  const facts = await repository.read([
    'rev-parse',
    '--git-common-dir',
    '--show-object-format',
    '--is-shallow-repository',
  ]);
  const [gitDir = '', objectFormat = '', isShallow] = facts.split('\n');
  if (isShallow === 'true') throw unfit('a shallow clone');
  return { repository, gitDir: resolve(repository.top, gitDir), objectFormat };
}

/** The first folder that no living worker has, emptied of what a dead one left. */
function claimFolder(stateDir: string) {
  mkdirSync(join(stateDir, 'workers'), { recursive: true, mode: 0o700 });
  writeFileSync(join(stateDir, 'workers/.gitignore'), '*\n');
  for (let number = 1; ; number++) {
    const dir = join(stateDir, 'workers', String(number));
    const unlock = tryLock(`${dir}.lock`);
    if (!unlock) continue;
    const empty = () => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    empty();
    return { dir, release: () => (empty(), unlock()) };
  }
}

/** The SDK would handle signals itself, and print each retry of each call. */
function installRuntime(sdk: typeof import('@temporalio/worker'), say: (line: string) => void): void {
  const filter = sdk.makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' });
  const logger = new sdk.DefaultLogger('ERROR', ({ message }) => say(message));
  try {
    sdk.Runtime.install({ shutdownSignals: [], logger, telemetryOptions: { logging: { filter, forward: {} } } });
  } catch (error) {
    // A process has one, which may be that of another worker or of the program around Cairn.
    if (!(error instanceof sdk.IllegalStateError)) throw error;
  }
}
