import { eventsFrom } from '../../journal/queries.ts';
import type { Store } from '../context.ts';
import { findRun, type Found } from '../find.ts';

const MAX_PAGE = 1000;

interface EventQuery {
  since?: number;
  limit?: number;
  includeLogs?: boolean;
}

export async function listEvents(reference: string, query: EventQuery, store: Store) {
  return pageOfEvents(await findRun(store, reference), query);
}

/** A run's events are numbered from 1 without a gap, so that a reader can tell that it has them all. */
export function pageOfEvents({ journal, run }: Found, { since = 0, limit = MAX_PAGE, includeLogs = true }: EventQuery) {
  const page = eventsFrom(journal, run, since, Math.min(limit, MAX_PAGE));
  const items = page.map(({ seq, at, type, ...data }, index) => ({
    id: String(seq),
    sequence: since + index + 1,
    type,
    runId: run.id,
    stepKey: 'key' in data ? data.key : undefined,
    occurredAt: new Date(at).toISOString(),
    data,
  }));
  return { items: includeLogs ? items : items.filter(({ type }) => type !== 'log'), nextSequence: since + page.length };
}
