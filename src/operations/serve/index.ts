import { hasCode } from '../../core/errors.ts';
import { findRun, RUN_FIELD } from '../find.ts';
import { type InputOf, operation } from '../operation.ts';

const FIELDS = {
  port: { type: 'integer', minimum: 0, description: 'The port (default 4780). 0 picks a free one.' },
  host: { type: 'string', description: 'The address to listen on (default 127.0.0.1).' },
  allowHost: {
    type: 'array',
    items: { type: 'string' },
    description: 'A name under which a proxy or tunnel reaches it.',
  },
  token: { type: 'string', description: 'The token that may do everything (default: a random one).' },
} as const;

export type ServeOptions = InputOf<typeof FIELDS>;

export interface Address {
  url: string;
  token: string;
}

export const serve = operation({
  summary: 'Serve the HTTP API, and keep timers and schedules going.',
  fields: FIELDS,
  handle: (options, context): Promise<Address> => context.serve!(options, context),
});

export const ui = operation({
  summary: 'Open the dashboard, and serve it as `serve` does.',
  fields: { run: RUN_FIELD, ...FIELDS },
  positional: ['run'],
  async handle({ run, ...options }, context): Promise<Address> {
    const view = run === undefined ? '' : `runs/${encodeURIComponent((await findRun(context.store, run)).run.id)}`;
    const { url, token } = await context.serve!(options, context).catch((error: unknown) => {
      // Another project's dashboard may have the usual port.
      if (options.port !== undefined || !hasCode(error, 'CANNOT_LISTEN')) throw error;
      return context.serve!({ ...options, port: 0 }, context);
    });
    const page = { url: `${url}/ui/${view}#token=${encodeURIComponent(token)}`, token };
    context.onPage?.(page);
    return page;
  },
});

export const events = operation({
  summary: "List a run's events as data, a page at a time.",
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    since: { type: 'integer', minimum: 0, description: 'Only those after this sequence number.' },
    limit: { type: 'integer', minimum: 1, description: 'At most this many (default and most 1000).' },
    includeLogs: { type: 'boolean', description: 'Also the lines that the workflow logged (the default).' },
  },
  positional: ['run'],
  required: ['run'],
  handle: async ({ run, ...query }, { store }) => (await import('./events.ts')).listEvents(run, query, store),
});
