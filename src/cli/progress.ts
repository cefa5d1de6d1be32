import { isatty } from 'node:tty';
import type { StoredEvent } from '../core/events.ts';
import type { History } from '../core/history.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Drive } from '../engine/drive.ts';
import type { Observer } from '../engine/pass.ts';
import type { Store } from '../operations/context.ts';
import { narrate } from '../reports/narrate.ts';
import { printable, writeProgress } from './terminal.ts';

export interface Progress extends Observer {
  start(drive: Drive, workflow: Workflow): void;
  /** Leaves the terminal to a prompt. Gives the function that takes it back. */
  pause(): () => void;
  stop(): void;
}

/** With a person at the terminal, it also asks them to settle waits. */
export async function openProgress(store: Store, { verbose = false, plain = false } = {}): Promise<Progress> {
  if (plain || !process.stderr.isTTY || process.env.TERM === 'dumb' || process.env.CI) return plainProgress(verbose);
  const live = new (await import('./live-progress.ts')).LiveProgress(verbose);
  return isatty(0) ? (await import('./desk.ts')).withDesk(live, store) : live;
}

export function opening({ run, pass: { history } }: Drive): string {
  const edit = history.editedPass === history.pass ? ', whose source has changed' : '';
  return printable(
    `${history.reason === 'start' ? 'Starting' : 'Resuming'} run ${run.id} of ${history.workflow}${edit}`,
  );
}

/** A line for each event, for pipes and log files. */
function plainProgress(verbose: boolean): Progress {
  let history: History | undefined;
  let unwritten = '';
  const flush = () => {
    if (unwritten !== '') writeProgress(printable(unwritten));
    unwritten = '';
  };
  // The lines of one commit share a write.
  const print = (line: string | undefined) => {
    if (line === undefined) return;
    if (unwritten === '') queueMicrotask(flush);
    unwritten += `${line}\n`;
  };
  return {
    start(drive) {
      history = drive.pass.history;
      print(opening(drive));
    },
    onEvent: (event: StoredEvent, now: History) => print(event.type === 'pass.ended' ? undefined : narrate(event, now)),
    onActivity: verbose ? (key, text) => print(`        ${history?.step(key).info.label}: ${text}`) : undefined,
    pause: () => flush,
    stop: flush,
  };
}
