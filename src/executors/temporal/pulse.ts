import { closeSync, fstatSync, existsSync, openSync, readSync } from 'node:fs';
import type { Context } from '@temporalio/activity';
import { excerpt } from '../../core/text.ts';
import { addUsage, NO_USAGE } from '../../core/usage.ts';
import type { Secrets } from '../../process/secrets.ts';
import { type AttemptEvent, MAX_DENIALS } from '../executor.ts';
import type { Progress } from './protocol.ts';

export const BEAT_MS = 1_000;
const LIVE_LOG_BYTES = 16 * 1024;
const MAX_LOG_BYTES = 32 * 1024 * 1024;

/** Tells Temporal that an attempt is alive, and how far it has come. It goes on from a dead worker's last word. */
export class Pulse {
  logFile: string | undefined;
  readonly #progress: Omit<Progress, 'log'>;
  readonly #secrets: Secrets;
  readonly #timer: NodeJS.Timeout;

  constructor(context: Context, worker: string, secrets: Secrets) {
    const earlier: Progress | undefined = context.info.heartbeatDetails;
    const { events = [], usage = NO_USAGE } = earlier ?? {};
    this.#progress = { worker, handover: context.info.attempt, events, usage };
    this.#secrets = secrets;
    if (earlier) this.report({ type: 'notice', text: `${worker} took a step over from ${earlier.worker}.` });
    const beat = () => context.heartbeat(this.#now(LIVE_LOG_BYTES));
    this.#timer = setInterval(beat, BEAT_MS);
  }

  readonly report = (event: AttemptEvent): void => {
    const progress = this.#progress;
    const short = (text: string) => excerpt(this.#secrets.mask(text), 200);
    if (event.type === 'usage') progress.usage = addUsage(progress.usage, event.usage);
    else if (event.type === 'activity') progress.activity = short(event.text);
    else if (event.type === 'denied') {
      if (progress.events.filter(({ type }) => type === 'denied').length < MAX_DENIALS)
        progress.events.push({ ...event, tool: short(event.tool), input: event.input && short(event.input) });
    }
    // Some agents name their session in every line.
    else if (!progress.events.some((other) => JSON.stringify(other) === JSON.stringify(event)))
      progress.events.push(this.#secrets.maskData(event));
  };

  /** With all of the log, or the end of a very long one. */
  whole(): Progress {
    return this.#now(MAX_LOG_BYTES);
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #now(logBytes: number): Progress {
    return { ...this.#progress, log: tailOf(this.logFile, logBytes) };
  }
}

function tailOf(file: string | undefined, length: number): Progress['log'] {
  if (!file || !existsSync(file)) return { from: 0, bytes: '' };
  const descriptor = openSync(file, 'r');
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.alloc(Math.min(size, length));
    const from = size - buffer.length;
    return { from, bytes: buffer.toString('latin1', 0, readSync(descriptor, buffer, { position: from })) };
  } finally {
    closeSync(descriptor);
  }
}
