import { Hono } from 'hono';
import { groupBy } from '../core/group-by.ts';
import { summarize } from '../core/summary.ts';
import { diffOfStep } from '../operations/changes/step.ts';
import { untilAskedAgain } from '../operations/continue.ts';
import { findStep, type Found } from '../operations/find.ts';
import { demand } from '../operations/remote.ts';
import { reviewOf, stateOfWait } from '../operations/review.ts';
import { auditOf } from '../reports/audit/audit.ts';
import { graphOf } from '../reports/graph/views.ts';
import type { RunRecord } from '../reports/record.ts';
import { describeRow, rowsOf, timelineOf } from '../reports/timeline.ts';
import { briefWait } from './lists.ts';
import { tailOfOutput } from './output.ts';
import { runOf } from './perform.ts';
import { readingOf } from './readings.ts';
import { type Call, oneOf, pageOf, type Variables } from './request.ts';

const MAX_LISTED = 20;
export const GRAPH_VIEWS = ['compact', 'critical-path', 'failures', 'evidence'] as const;

export type Overview = ReturnType<typeof overviewOf>;
export type AuditPage = ReturnType<typeof pageOfAudit>;

/** What a page asks again and again about a run. Each answer stays small however large the run is. */
export function watchRoutes() {
  const routes = new Hono<{ Variables: Variables }>();
  const find = (call: Call) => runOf(call, call.req.param('runId')!);
  async function stepOf(call: Call) {
    const found = await find(call);
    const { record, history } = readingOf(found);
    const { store } = call.var.context;
    return { found, record, history, store, step: findStep(found.run, history, call.req.param('stepKey')!) };
  }

  routes.get('/overview', async (call) => Response.json(overviewOf(await find(call))));

  routes.get('/timeline', async (call) => {
    const reading = readingOf(await find(call));
    const { search, only, group, toggled } = call.req.query();
    const page = pageOf(
      call,
      rowsOf(reading.derive(timelineOf), { search, only, group, toggled: toggled?.split(',') }),
    );
    return Response.json({ ...page, items: page.items.map((row) => describeRow(row, reading.record)) });
  });

  routes.get('/graph', async (call) => {
    const view = oneOf('view', call.req.query('view'), GRAPH_VIEWS);
    return Response.json(graphOf(readingOf(await find(call)).record, { view }));
  });

  routes.get('/audit', async (call) => Response.json(pageOfAudit(call, await find(call))));

  routes.get('/steps/:stepKey/output', async (call) => {
    const { found, step } = await stepOf(call);
    return Response.json(await tailOfOutput(found, step.key));
  });

  routes.get('/steps/:stepKey/diff', async (call) => {
    const { step, record, found, store } = await stepOf(call);
    return Response.json({ diff: await diffOfStep(step, record, found, store) });
  });

  routes.get('/waits/:stepKey', async (call) => {
    const { step, record, history, found, store } = await stepOf(call);
    const isBrief = call.req.query('brief') === 'true';
    return Response.json(isBrief ? stateOfWait(step, history, store) : reviewOf(step, record, found, store));
  });

  routes.post('/waits/:stepKey/renew', async (call) => {
    const { context } = call.var;
    demand(context.remote!, 'approve', 'renew');
    const { step, history, found, store } = await stepOf(call);
    if (stateOfWait(step, history, store).changedFiles.length > 0)
      await untilAskedAgain(found, [{ wait: step.wait! }], context);
    const now = await stepOf(call);
    return Response.json(stateOfWait(now.step, now.history, store));
  });
  return routes;
}

function overviewOf(found: Found) {
  const reading = readingOf(found);
  const { record, history, revision } = reading;
  const { entries, tally, criticalPathMs } = reading.derive(timelineOf);
  return {
    ...reading.derive(shortSummaryOf),
    revision,
    createdAt: new Date(found.run.createdAt).toISOString(),
    elapsedMs: record.clockAt(Date.now()),
    mock: history.options.mock === true,
    forkOf: history.fork?.run ?? null,
    steps: entries.length,
    tally,
    criticalPathMs,
    log: record.lastLines,
  };
}

/** It is made anew each time, since a decision on the board changes no revision. */
function pageOfAudit(call: Call, found: Found) {
  const { entries } = auditOf(readingOf(found).record, {});
  const fields = ['outcome', 'policy'] as const;
  const query = call.req.query();
  const wanted = entries.filter((entry) => fields.every((field) => !query[field] || query[field] === entry[field]));
  const countsOf = (field: (typeof fields)[number]) =>
    Object.fromEntries([...groupBy(entries, (entry) => entry[field])].map(([value, { length }]) => [value, length]));
  return { ...pageOf(call, wanted), counts: { outcome: countsOf('outcome'), policy: countsOf('policy') } };
}

function shortSummaryOf({ runId, history }: RunRecord) {
  const { output: _, waits, failures, groups: __, ...summary } = summarize(runId, history);
  return {
    ...summary,
    waits: waits.slice(0, MAX_LISTED).map(briefWait),
    openWaits: waits.length,
    failureCount: failures.length,
  };
}
