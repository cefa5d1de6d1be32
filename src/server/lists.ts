import type { Summary } from '../core/summary.ts';
import { runsBefore, runsThatMayWait } from '../journal/queries.ts';
import { runOf } from './perform.ts';
import { keptSummaryOf, readingOf } from './readings.ts';
import { type Call, limitOf, oneOf, pageOf, wholeNumber } from './request.ts';

export const RUN_STATUSES = ['running', 'waiting', 'succeeded', 'partial', 'failed', 'interrupted', 'cancelled'];
const FOR_A_PERSON = ['gate', 'question', 'budget', 'reconcile'];

export type RunPage = Awaited<ReturnType<typeof listRuns>>;
export type WaitPage = Awaited<ReturnType<typeof listWaits>>;

export async function listRuns(call: Call) {
  const { cursor, brief, search: typed } = call.req.query();
  const status = oneOf('status', call.req.query('status'), RUN_STATUSES);
  const search = typed?.trim().toLowerCase() ?? '';
  const limit = limitOf(call, 50);
  const before = wholeNumber('cursor', cursor) ?? Number.MAX_SAFE_INTEGER;
  const journal = await call.var.context.store.journal();
  const runs = call.var.onlyRun ? [(await runOf(call, 'last')).run] : runsBefore(journal, before, { status, search });

  const items: (Summary & { createdAt: string })[] = [];
  let last = before;
  for (const run of runs) {
    const summary = keptSummaryOf({ journal, run });
    const isNamed = [run.id, summary.workflow].some((name) => name.toLowerCase().includes(search));
    if (!isNamed || (status && summary.status !== status)) continue;
    if (items.length === limit) return { items, nextCursor: String(last) };
    const left = brief === 'true' && { waits: [], failures: [] };
    const live = run.owner && { elapsedMs: readingOf({ journal, run }).record.clockAt(Date.now()) };
    items.push({ ...summary, ...left, ...live, createdAt: new Date(run.createdAt).toISOString() });
    last = run.number;
  }
  return { items, nextCursor: null };
}

/** Every open wait of every run, less what it shows. Those that a person must settle come first. */
export async function listWaits(call: Call) {
  const journal = await call.var.context.store.journal();
  const runs = call.var.onlyRun ? [(await runOf(call, 'last')).run] : runsThatMayWait(journal);
  const waits = runs.flatMap((run) => {
    const summary = keptSummaryOf({ journal, run });
    const { runId, workflow, simulated } = summary;
    const createdAt = new Date(run.createdAt).toISOString();
    return summary.waits.map((wait) => ({ runId, workflow, simulated, createdAt, ...briefWait(wait) }));
  });
  const mine = waits.filter(({ needsPerson }) => needsPerson);
  return { ...pageOf(call, [...mine, ...waits.filter(({ needsPerson }) => !needsPerson)]), needPerson: mine.length };
}

export function briefWait({ stepKey, kind, label, hash, until }: Summary['waits'][number]) {
  return { stepKey, kind, label, hash, until: until ?? null, needsPerson: FOR_A_PERSON.includes(kind) };
}
