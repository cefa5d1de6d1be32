import { Hono } from 'hono';
import { runsBefore } from '../journal/queries.ts';
import { briefSummaryOf, findStep, observe } from '../operations/find.ts';
import { pageOfEvents } from '../operations/serve-events.ts';
import { currentSteps } from '../reports/step-view.ts';
import { decide, VERBS } from './decide.ts';
import { pageOfOutput } from './output.ts';
import { perform, runOf } from './perform.ts';
import { type Call, limitOf, pageOf, type Variables, wholeNumber } from './request.ts';
import { hasEnded, type Streams } from './stream.ts';
import { runView, stepDetail, stepSummary } from './views.ts';

/** Everything below /runs. */
export function runRoutes(streams: Streams, isAllowed: (request: Request) => boolean) {
  const routes = new Hono<{ Variables: Variables }>();
  const find = (call: Call) => runOf(call, call.req.param('runId')!);

  routes.get('/', async (call) => {
    const limit = limitOf(call, 50);
    const before = wholeNumber('cursor', call.req.query('cursor')) ?? Number.MAX_SAFE_INTEGER;
    const journal = await call.var.context.store.journal();
    const runs = call.var.onlyRun ? [(await runOf(call, 'last')).run] : runsBefore(journal, before, limit + 1);
    return Response.json({
      items: runs
        .slice(0, limit)
        .map((run) => ({ ...briefSummaryOf({ journal, run }), createdAt: new Date(run.createdAt) })),
      nextCursor: runs.length > limit ? String(runs[limit - 1]!.number) : null,
    });
  });

  routes.get('/:runId', async (call) => Response.json(runView(await find(call))));

  routes.get('/:runId/steps', async (call) => {
    const history = observe(await find(call));
    const page = pageOf(call, currentSteps(history));
    return Response.json({ ...page, items: page.items.map((step) => stepSummary(step, history)) });
  });

  routes.get('/:runId/steps/:stepKey', async (call) => {
    const found = await find(call);
    const history = observe(found);
    const step = findStep(found.run, history, call.req.param('stepKey'));
    const shown = await perform(call, 'show', { subject: found.run.id, step: step.key });
    return Response.json({ ...shown, ...stepDetail(step, history, Object(shown).request) });
  });

  routes.get('/:runId/logs', async (call) => {
    const { stepKey, cursor } = call.req.query();
    const start = wholeNumber('cursor', cursor) ?? 0;
    return Response.json(await pageOfOutput(await find(call), stepKey || undefined, start, limitOf(call, 200)));
  });

  routes.get('/:runId/events/list', async (call) => {
    const { run } = await find(call);
    return Response.json(
      await perform(call, 'events', { run: run.id, ...eventQuery(call), limit: limitOf(call, 1000) }),
    );
  });

  routes.get('/:runId/events', async (call) => {
    const found = await find(call);
    const query = eventQuery(call);
    const lastSeen = wholeNumber('Last-Event-ID', call.req.header('last-event-id'));
    // Only this status stops an EventSource from coming back.
    if (
      lastSeen !== undefined &&
      hasEnded(found) &&
      pageOfEvents(found, { ...query, since: lastSeen }).items.length === 0
    )
      return call.body(null, 204);
    const frames = streams.read(found, {
      ...query,
      since: lastSeen ?? query.since,
      isAllowed: () => isAllowed(call.req.raw),
    });
    return new Response(toStream(frames), {
      headers: { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' },
    });
  });

  for (const verb of Object.keys(VERBS) as (keyof typeof VERBS)[])
    routes.post(`/:runId/${verb}`, async (call) => Response.json(await decide(call, await find(call), verb)));
  return routes;
}

function eventQuery({ req }: Call) {
  return {
    since: wholeNumber('sinceSequence', req.query('sinceSequence')) ?? 0,
    includeLogs: req.query('includeLogs') !== 'false',
  };
}

/** It takes nothing from `frames` until it is read, so an answer to HEAD starts no reader. */
function toStream(frames: AsyncGenerator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await frames.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: () => void frames.return(undefined),
    },
    { highWaterMark: 0 },
  );
}
