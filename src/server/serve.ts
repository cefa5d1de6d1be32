import { toErrorData } from '../core/errors.ts';
import type { Drive } from '../engine/drive.ts';
import type { Context } from '../operations/context.ts';
import { runSchedules } from '../operations/schedules/daemon.ts';
import type { Address, ServeOptions } from '../operations/serve/index.ts';
import { keepRunsGoing, markServed } from '../operations/serve/runs.ts';
import { listen } from './listen.ts';

/** Serves a project until the caller's signal. Gives the address at once, and the store closes only after the server. */
export async function serve(options: ServeOptions, caller: Context, onLine = (_line: string) => {}): Promise<Address> {
  const { store, workflows } = caller;
  const signal = caller.signal!;
  const report = (error: unknown) => onLine(toErrorData(error).message);
  /** Only workflows that a program has handed in run in this process. */
  const drives = new Set<Drive>();
  const context: Context = {
    store,
    workflows,
    onDetach: (id) => markServed(id, store),
    onDrive(drive) {
      drives.add(drive);
      void drive.summary.catch(report).finally(() => drives.delete(drive));
      if (signal.aborted) drive.interrupt();
    },
  };
  const { session, token, close } = await listen(options, context);

  async function keepServing(): Promise<void> {
    await Promise.allSettled([keepRunsGoing(context, signal, report), runSchedules(context, signal, onLine)]);
    for (const drive of drives) drive.interrupt();
    await Promise.allSettled([close(), ...[...drives].map(({ summary }) => summary)]);
  }
  store.closeAfter(keepServing());
  return { url: session.baseUrl, token };
}
