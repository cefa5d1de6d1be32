import { basename } from 'node:path';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { CairnError } from '../core/errors.ts';
import type { Tokens } from '../journal/tokens.ts';
import type { Context } from '../operations/context.ts';
import { briefSummaryOf } from '../operations/find.ts';
import { demand } from '../operations/remote.ts';
import { operations } from '../operations/index.ts';
import { receiveWebhook } from '../operations/routines/deliver.ts';
import { checkSite, identify, tokenOf } from './access.ts';
import { dashboardRoutes } from './dashboard.ts';
import { failure } from './errors.ts';
import { listWaits } from './lists.ts';
import { openApi } from './openapi.ts';
import { operationNamed, perform, runOf } from './perform.ts';
import { bodyOf, type Call, pageOf, type Variables } from './request.ts';
import { runRoutes } from './runs.ts';
import type { Streams } from './stream.ts';
import { Tickets } from './tickets.ts';

const MAX_BODY_MB = 10;

export interface Site {
  context: Context;
  session: { sessionId: string; pid: number; host: string; port: number; baseUrl: string; startedAt: string };
  token: string;
  tokens: Tokens;
  allowHost: string[];
  streams: Streams;
  /** The one run that it is attached to. */
  onlyRun?: () => string;
}

export function createApp({ context, session, token, tokens, allowHost, streams, onlyRun }: Site) {
  const app = new Hono<{ Variables: Variables }>();
  const tickets = new Tickets();
  const limitBody = bodyLimit({
    maxSize: MAX_BODY_MB * 2 ** 20,
    onError() {
      throw new CairnError('BODY_TOO_LARGE', `A body may have ${MAX_BODY_MB} MB.`, {
        hint: 'Put the data into a file of the project, and send its path.',
      });
    },
  });
  const isAllowed = (request: Request) => {
    try {
      return Boolean(identify(request, token, tokens));
    } catch {
      return false;
    }
  };

  app.use(async (call, next) => {
    checkSite(call.req.raw, session.host, allowHost);
    await next();
    call.res.headers.set('Cache-Control', 'no-store');
    call.res.headers.set('X-Content-Type-Options', 'nosniff');
  });
  app.get('/health', () => Response.json({ ok: true }));
  app.route('/', dashboardRoutes());
  app.post('/tickets/redeem', limitBody, async (call) =>
    Response.json({ token: tickets.redeem((await bodyOf(call)).ticket) }),
  );
  if (!onlyRun) {
    app.post('/hooks/:name', limitBody, async ({ req }) => {
      const request = { name: req.param('name'), headers: req.raw.headers, body: Buffer.from(await req.arrayBuffer()) };
      return Response.json(await receiveWebhook(request, context));
    });
  }

  // Every route from here on needs a token that may read, but for the one that takes a team's reports.
  app.use((call, next) => {
    const remote = identify(call.req.raw, token, tokens);
    if (call.req.path !== '/operations/telemetryReceive') demand(remote, 'read', call.req.path);
    const signals = [call.req.raw.signal, context.signal!];
    call.set('context', { ...context, remote, signal: AbortSignal.any(signals) });
    call.set('onlyRun', onlyRun?.());
    return next();
  }, limitBody);
  app.get('/openapi.json', () => Response.json(openApi()));
  app.get('/session', async (call) =>
    Response.json({
      ...session,
      project: basename(context.store.root),
      caller: call.var.context.remote,
      run: onlyRun ? await attachedRun(call) : null,
    }),
  );
  app.post('/tickets', ({ req }) => Response.json({ ticket: tickets.issue(tokenOf(req.raw)!) }));
  app.get('/waits', async (call) => Response.json(await listWaits(call)));
  app.route('/runs', runRoutes(streams, isAllowed));
  app.post('/operations/:name', callOperation);

  app.notFound(({ req }) =>
    failure(
      new CairnError('UNKNOWN_ROUTE', `There is no ${req.method} ${req.path}.`, {
        hint: '/openapi.json lists the routes.',
      }),
    ),
  );
  return app.onError(failure);
}

/** The body is what `--json` prints. So the way to the rest of a list is in the headers. */
async function callOperation(call: Call): Promise<Response> {
  const name = operationNamed(call.req.param('name')!);
  const result: unknown = await perform(call, name, await bodyOf(call));
  if (!Array.isArray(result) || operations[name].needs !== 'read') return Response.json(result ?? null);
  const { items, nextCursor, total } = pageOf(call, result);
  const headers = new Headers({ 'X-Total-Count': String(total) });
  if (nextCursor) headers.set('Link', `<${call.req.path}?limit=${items.length}&cursor=${nextCursor}>; rel="next"`);
  return Response.json(items, { headers });
}

async function attachedRun(call: Call) {
  const { runId, workflow, status } = briefSummaryOf(await runOf(call, 'last'));
  return { runId, workflowKey: workflow, workflowTitle: workflow, status };
}
