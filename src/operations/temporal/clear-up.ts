import type { History } from '../../core/history.ts';
import { Exchange } from '../../executors/temporal/exchange.ts';
import type { Ticket } from '../../executors/temporal/follower.ts';
import { Server, STOP_MS } from '../../executors/temporal/server.ts';
import { RunRefs } from '../../workspace/run-refs.ts';
import { repositoryOf } from '../changes/work.ts';
import type { Store } from '../context.ts';
import type { Found } from '../find.ts';
import { settingsOf } from './settings.ts';

/** Ends what a run with no owner has on workers, and removes its refs from the remote. */
export async function withdraw({ journal, run }: Found, address: string, store: Store): Promise<void> {
  const history = journal.history(run);
  const settings = settingsOf(address, await store.project());
  const tickets = history.status === 'succeeded' ? [] : ticketsOf(history);
  if (tickets.length > 0) {
    const server = await Server.open(settings, store.env);
    await stopAll(server, tickets).finally(() => server.close());
  }
  const repository = await repositoryOf(history, store);
  await sweep(new Exchange(repository, settings.remote), new RunRefs(repository, run), history.pass);
}

/** A server or a remote that is gone for good must not keep a run from being removed, or from going on without it. */
export function tryToWithdraw(found: Found, address: string, store: Store): Promise<void> {
  return withdraw(found, address, store).catch(() => {});
}

/** Of the attempts whose ending the journal lacks. */
export function ticketsOf({ steps }: History): Ticket[] {
  return [...steps.values()].flatMap(({ ticket }) => (ticket ? (ticket as Ticket) : []));
}

/** Waits a short while for their workers, which may push a last time. */
export async function stopAll(server: Server, tickets: Ticket[]): Promise<void> {
  const stop = async (id: string) => {
    const patience = AbortSignal.timeout(STOP_MS);
    await server.cancel(id, patience);
    await server.ending(id, patience);
  };
  await Promise.allSettled([...new Set(tickets.map(({ id }) => id))].map(stop));
}

/** A later pass may be another process's. */
export async function sweep(exchange: Exchange, refs: RunRefs, upToPass: number): Promise<void> {
  const listed = await exchange.list(`${refs.prefix}/sent`);
  await exchange.remove(listed.filter((ref) => Number(ref.split('/').at(-2)) <= upToPass));
}
