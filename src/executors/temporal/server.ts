import { setTimeout as pause } from 'node:timers/promises';
import type { ActivityOptions, Client, Connection } from '@temporalio/client';
import type { Environment } from '../../agents/agent.ts';
import { CairnError } from '../../core/errors.ts';
import { connectionOptions, withSdk } from './connection.ts';
import { ACTIVITY, type Envelope, type Progress } from './protocol.ts';

export interface ServerAddress {
  address: string;
  namespace: string;
}

export interface Poller {
  name: string;
  agoMs: number;
}

/** How an activity ended: with a worker's report, or else with the reason why there is none. */
export type Ending = { envelope: Envelope } | { lost: string; isForgotten?: boolean; wasNotTaken?: boolean };

const CONNECT_MS = 10_000;
const RETRY_MS = 500;
/** How long a worker may take to end an attempt's processes and send back what they did. */
export const STOP_MS = 15_000;
const ACTIVITY_QUEUE = 2;
/** The gRPC codes that say nothing about the request: the server is away, busy or slow. */
const TRANSIENT = new Set([1, 2, 4, 8, 10, 13, 14]);

/** A Temporal server, as a coordinator uses it. Attempts are standalone activities, so there is no workflow to replay. */
export class Server {
  readonly where: ServerAddress;
  /** Hears that a call has to wait for the server. */
  onAway = () => {};
  readonly #connection: Connection;
  readonly #client: Client;

  static async open(where: ServerAddress, env: Environment): Promise<Server> {
    const options = connectionOptions(where.address, env);
    const sdk = await withSdk(import('@temporalio/client'));
    // The SDK's own retries cannot be called off, and gRPC's pauses grow to two minutes.
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2_000 };
    const connection = sdk.Connection.lazy({ ...options, channelArgs, interceptors: [] });
    const server = new Server(where, connection, new sdk.Client({ connection, namespace: where.namespace }));
    await server.#check().catch(async (error: unknown) => {
      await server.close();
      throw error;
    });
    return server;
  }

  private constructor(where: ServerAddress, connection: Connection, client: Client) {
    this.where = where;
    this.#connection = connection;
    this.#client = client;
  }

  /** An id is never used twice, so that this is safe to repeat. */
  async start(options: ActivityOptions, signal: AbortSignal): Promise<void> {
    const unique = { idReusePolicy: 'REJECT_DUPLICATE', idConflictPolicy: 'USE_EXISTING' } as const;
    await this.#patiently(signal, () =>
      this.#client.activity.start(ACTIVITY, { ...options, ...unique }).catch((error: Error) => {
        if (error.name !== 'ActivityExecutionAlreadyStartedError') throw error;
      }),
    );
  }

  ending(id: string, signal: AbortSignal): Promise<Ending> {
    return this.#patiently(signal, () =>
      this.#handle(id)
        .result()
        .then(
          (envelope): Ending => ({ envelope }),
          (error: Error): Ending => {
            const cause = error.cause as Error;
            if (error.name === 'ActivityNotFoundError') return { lost: 'Temporal does not know it', isForgotten: true };
            if (error.name !== 'ActivityExecutionFailedError') throw error;
            const wasNotTaken = Object(cause).timeoutType === 'SCHEDULE_TO_START';
            return { lost: cause.message, isForgotten: cause.name === 'CancelledFailure', wasNotTaken };
          },
        ),
    );
  }

  /** There is no `progress` until a worker has been heard from. It stays when that one dies. */
  async look(id: string, signal: AbortSignal): Promise<{ progress?: Progress; isQueued: boolean }> {
    const description = await this.#patiently(signal, () =>
      this.#handle(id).describe({ includeHeartbeatDetails: true }),
    );
    return {
      progress: await description.getHeartbeatDetails<Progress>(),
      isQueued: description.runState === 'SCHEDULED',
    };
  }

  /** Asks for it to be ended. One that is over or unknown is left alone. */
  async cancel(id: string, signal: AbortSignal): Promise<void> {
    await this.#patiently(signal, () => this.#handle(id).cancel('Cairn ended the attempt.')).catch(() => {});
  }

  /** The workers that have asked this queue for work in the last five minutes. */
  async pollers(name: string): Promise<Poller[]> {
    const request = { namespace: this.where.namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE };
    const { pollers } = await this.#briefly(() => this.#connection.workflowService.describeTaskQueue(request));
    return pollers.map(({ identity, lastAccessTime }) => ({
      name: identity!,
      agoMs: Math.max(0, Date.now() - Number(lastAccessTime!.seconds) * 1000),
    }));
  }

  /** The queues of the workers that have reported to the server, where it keeps such a list. */
  async queues(): Promise<string[]> {
    const { namespace } = this.where;
    const listing = this.#briefly(() => this.#connection.workflowService.listWorkers({ namespace }));
    const { workers, workersInfo } = await listing.catch(() => ({ workers: [], workersInfo: [] }));
    return [...workers, ...workersInfo.map(({ workerHeartbeat }) => workerHeartbeat)].flatMap(
      (worker) => worker?.taskQueue || [],
    );
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #check(): Promise<void> {
    const { namespace } = this.where;
    const { namespaceInfo } = await this.#briefly(() =>
      this.#connection.workflowService.describeNamespace({ namespace }),
    );
    if (namespaceInfo?.capabilities?.standaloneActivities) return;
    throw new CairnError('TEMPORAL_FAILED', `${this.#name} runs no standalone activities in "${namespace}".`, {
      hint: 'Use server 1.31 or later, with the dynamic setting activity.enableStandalone.',
    });
  }

  get #name(): string {
    return `Temporal at ${this.where.address}`;
  }

  #handle(id: string) {
    return this.#client.activity.getHandle<Envelope>(id);
  }

  #briefly<T>(call: () => Promise<T>): Promise<T> {
    return this.#connection.withDeadline(Date.now() + CONNECT_MS, call).catch((error: unknown) => {
      throw this.#explain(error);
    });
  }

  async #patiently<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      // The SDK never takes its listener off a signal.
      const own = new AbortController();
      const giveUp = () => own.abort();
      signal.addEventListener('abort', giveUp);
      try {
        return await this.#connection.withAbortSignal(own.signal, call);
      } catch (error) {
        signal.throwIfAborted();
        const { code } = statusOf(error);
        if (!TRANSIENT.has(code!)) throw this.#explain(error);
        if (code === 14) this.onAway();
      } finally {
        signal.removeEventListener('abort', giveUp);
      }
      await pause(RETRY_MS * (1 + Math.random()));
    }
  }

  #explain(cause: unknown): CairnError {
    const { code, details = Object(cause).message } = statusOf(cause);
    const [what, hint] = TRANSIENT.has(code!)
      ? ['cannot be reached', 'Check the address and TEMPORAL_TLS, or start one with `temporal server start-dev`.']
      : ['refused', 'Check the namespace, TEMPORAL_API_KEY and the certificates.'];
    return new CairnError('TEMPORAL_FAILED', `${this.#name} ${what}: ${details.replace(/ Resolution note:.*/s, '')}`, {
      hint,
      cause,
    });
  }
}

function statusOf(error: unknown): { code?: number; details?: string } {
  return Object(Object(error).cause ?? error);
}
