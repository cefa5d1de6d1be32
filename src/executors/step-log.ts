import { appendFileSync, closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Secrets } from '../process/secrets.ts';

const MAX_LOG_LENGTH = 256 * 1024 * 1024;

export function stepLogFile(runDir: string, stepKey: string): string {
  return join(runDir, 'logs', `${stepKey}.log`);
}

export function activityFile(runDir: string, stepKey: string): string {
  return join(runDir, 'logs', `${stepKey}.activity`);
}

/** Keeps a line about what an agent is doing, for onlookers in other processes. */
export function noteActivity(runDir: string, stepKey: string, text: string): void {
  const file = activityFile(runDir, stepKey);
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `${JSON.stringify({ at: Date.now(), text })}\n`, { mode: 0o600 });
  } catch {
    // No turn is worth failing for it.
  }
}

/** Streams what one attempt prints to the end of its step's log, with secrets masked. */
export class StepLog {
  readonly #file: string;
  readonly #secrets: Secrets;
  readonly #streams: ReturnType<Secrets['stream']>[] = [];
  #descriptor: number | undefined;
  #length = 0;

  constructor(file: string, secrets: Secrets) {
    this.#file = file;
    this.#secrets = secrets;
  }

  /** Each source needs a stream of its own, or another's output could land inside a secret and hide it. */
  stream(): (text: string) => void {
    const stream = this.#secrets.stream((text) => this.#write(text));
    this.#streams.push(stream);
    return stream.write;
  }

  close(): void {
    try {
      for (const stream of this.#streams) stream.end();
    } finally {
      if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    }
  }

  #write(text: string): void {
    if (text === '' || this.#length > MAX_LOG_LENGTH) return;
    if (this.#descriptor === undefined) {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      this.#descriptor = openSync(this.#file, 'a', 0o600);
    }
    this.#length += text.length;
    const cut = this.#length > MAX_LOG_LENGTH ? '\n[The rest is left out: the log of an attempt holds 256 MB.]\n' : '';
    writeFileSync(this.#descriptor, text + cut);
  }
}
