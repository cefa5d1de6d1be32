import { Hono } from 'hono';
import { showStep } from '../operations/inspect.ts';
import { pageOfEvents } from '../operations/serve/events.ts';
import { currentSteps } from '../reports/step-view.ts';
import { decide, VERBS } from './decide.ts';
import { listRuns } from './lists.ts';
import { pageOfOutput } from './output.ts';
import { perform, runOf } from './perform.ts';
import { readingOf } from './readings.ts';
import { type Call, limitOf, pageOf, type Variables, wholeNumber } from './request.ts';
import { hasEnded, type Streams } from './stream.ts';
import { runView, stepDetail, stepSummary } from './views.ts';
import { watchRoutes } from './watch.ts';

/** Everything below /runs. */
export function runRoutes(streams: Streams, isAllowed: (request: Request) => boolean) {
  const routes = new Hono<{ Variables: Variables }>();
  const find = (call: Call) => runOf(call, call.req.param('runId')!);

  routes.get('/', async (call) => Response.json(await listRuns(call)));
  routes.route('/:runId', watchRoutes());

  routes.get('/:runId', async (call) => Response.json(runView(await find(call))));

  routes.get('/:runId/steps', async (call) => {
    const { history } = readingOf(await find(call));
    const page = pageOf(call, currentSteps(history));
    return Response.json({ ...page, items: page.items.map((step) => stepSummary(step, history)) });
  });

  routes.get('/:runId/steps/:stepKey', async (call) => {
    const found = await find(call);
    const { record, history } = readingOf(found);
    const shown = showStep(found, record, call.req.param('stepKey'));
    return Response.json({ ...shown, ...stepDetail(history.step(shown.stepKey), history, shown.request) });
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
