import { badUsage, CairnError, toErrorData } from '../../core/errors.ts';
import { Outbox } from '../../journal/outbox.ts';
import { Tallies } from '../../journal/tallies.ts';
import { Courier } from '../../telemetry/courier.ts';
import { type Destination, destinationsOf, discard, save } from '../../telemetry/settings.ts';
import type { Context, Store } from '../context.ts';
import { notForSteps } from '../own-steps.ts';

export interface DestinationView extends Omit<Destination, 'headers'> {
  /** How many runs have something left to send. */
  unsent: number;
  /** What went wrong, if it was just tried. */
  problem?: string;
}

export async function status(store: Store): Promise<DestinationView[]> {
  const journal = await store.journalIfAny();
  return destinationsOf(store).map(({ kind, url, setBy }) => ({
    kind,
    url,
    setBy,
    unsent: journal ? new Outbox(journal, url).due().length : 0,
  }));
}

export function switchOn(given: { traces?: string; header?: string[]; team?: string; token?: string }, store: Store) {
  const { traces, header: headers = [], team, token } = given;
  if (store.env.CAIRN_STEP) throw notForSteps('switch telemetry on');
  if (!(traces || team) || (headers.length > 0 && !traces) || (token !== undefined && !team)) {
    throw badUsage(
      'Say where telemetry goes.',
      'Give --traces URL with any --header, or --team URL with its --token, or both.',
    );
  }
  save(
    {
      ...(traces && { traces: { url: traces, headers } }),
      ...(team && { team: { url: team, token: token ?? store.env.CAIRN_TEAM_TOKEN } }),
    },
    store,
  );
  return send(store);
}

export async function switchOff(store: Store): Promise<DestinationView[]> {
  discard(store);
  const journal = await store.journalIfAny();
  const stillSet = destinationsOf(store).map(({ url }) => url);
  if (journal) await Outbox.keepOnly(journal, stillSet);
  return status(store);
}

export async function send(store: Store): Promise<DestinationView[]> {
  const problems = await Promise.all(
    destinationsOf(store).map(async (destination) => {
      const courier = new Courier(destination, await store.journal(), store.env);
      return courier
        .knock()
        .then(() => courier.deliver())
        .then(
          () => undefined,
          (error: unknown) => toErrorData(error).message,
        );
    }),
  );
  return (await status(store)).map((view, index) => ({ ...view, problem: problems[index] }));
}

export async function receive(summary: unknown, { store, remote }: Context): Promise<{ received: boolean }> {
  if (summary === undefined) return { received: false };
  const tally = (await import('../../telemetry/received.ts')).readReceived(summary);
  await new Tallies(await store.journal()).receive(tally, remote?.name ?? 'unnamed');
  return { received: true };
}

export async function forget(reporter: string, store: Store): Promise<{ removed: number }> {
  const journal = await store.journalIfAny();
  const removed = journal ? await new Tallies(journal).forget(reporter) : 0;
  if (removed > 0) return { removed };
  throw new CairnError('UNKNOWN_REPORTER', `No run was reported by "${reporter}".`, {
    hint: '`cairn stats --by reporter` shows who has reported.',
  });
}
