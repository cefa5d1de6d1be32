import { createReadStream, existsSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { setTimeout as pause } from 'node:timers/promises';
import type { StoredEvent } from '../core/events.ts';
import { History } from '../core/history.ts';
import { stepLogFile } from '../executors/step-log.ts';
import { narrate } from '../reports/narrate.ts';
import { findRun, findStep, type Found, RUN_FIELD, STEP_FIELD } from './find.ts';
import { operation } from './operation.ts';

const POLL_MS = 50;

/** An event of the run with its line of text, or a piece of what a step printed. */
export type LogEntry = (StoredEvent & { line?: string }) | { type: 'output'; text: string };

type Reader = () => AsyncIterable<LogEntry> | Iterable<LogEntry>;

export const logs = operation({
  summary: 'Show what has happened in a run, or all that one step printed.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    step: STEP_FIELD,
    follow: { type: 'boolean', description: 'Go on until the run has ended or can only wait.' },
  },
  positional: ['run', 'step'],
  required: ['run'],
  async handle({ run, step, follow }, { store, onEntry, signal }): Promise<LogEntry[]> {
    const found = await findRun(store, run);
    const readMore = step === undefined ? eventReader(found) : outputReader(found, step);
    const entries: LogEntry[] = [];
    for (;;) {
      // Asked before reading, so that the last read has all that the owner wrote.
      const isLive = follow && found.journal.run(found.run.id)?.owner;
      for await (const entry of readMore()) await (onEntry ? onEntry(entry) : entries.push(entry));
      if (!isLive) return entries;
      await pause(POLL_MS, undefined, { signal });
    }
  },
});

function eventReader({ journal, run }: Found): Reader {
  const history = new History();
  return function* () {
    for (const event of journal.events(run, history.lastSeq)) {
      history.apply(event);
      yield { ...event, line: narrate(event, history) };
    }
  };
}

function outputReader({ journal, run }: Found, step: string): Reader {
  const file = stepLogFile(journal.dirOf(run), findStep(run, journal.history(run), step).key);
  const decoder = new StringDecoder();
  let start = 0;
  return async function* () {
    if (!existsSync(file)) return;
    for await (const chunk of createReadStream(file, { start })) {
      start += chunk.length;
      yield { type: 'output', text: decoder.write(chunk) };
    }
  };
}
