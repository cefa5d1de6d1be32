import { operations } from '../operations/index.ts';
import type { Operation } from '../operations/operation.ts';
import { ownVersion } from '../workspace/shipped.ts';
import { DECISION_FIELDS } from './decide.ts';
import { FAILURES } from './errors.ts';
import { RUN_STATUSES } from './lists.ts';
import { GRAPH_VIEWS } from './watch.ts';

const TEXT = { type: 'string' };
const PAGED = ['limit', 'cursor'];
const EVENTS = ['sinceSequence', 'includeLogs'];
const QUERY: Record<string, object> = {
  limit: { type: 'integer', minimum: 1, description: 'A page holds 1000 items at most.' },
  cursor: { ...TEXT, description: 'The nextCursor of the page before.' },
  stepKey: TEXT,
  search: { ...TEXT, description: 'A part of the name, in any letter case.' },
  status: { enum: RUN_STATUSES },
  brief: { type: 'boolean', description: 'Leave out what can be long.' },
  only: { ...TEXT, description: "A step's status, or reused, retried, simulated or critical." },
  group: { ...TEXT, description: 'The id of a group in the graph.' },
  toggled: { ...TEXT, description: 'The ids of phases to close and fan-outs to open, with commas between.' },
  outcome: { ...TEXT, description: 'That of an audit entry, such as accepted or denied.' },
  policy: { ...TEXT, description: 'The rule that an audit entry was settled under.' },
  view: { enum: GRAPH_VIEWS },
  sinceSequence: { type: 'integer', minimum: 0 },
  includeLogs: { type: 'boolean', default: true },
};

interface Route {
  summary: string;
  query?: string[];
  /** With it, the route is a POST. */
  body?: object;
  gives?: string;
  security?: [];
  description?: string;
  operationId?: string;
}

const decision = closed(Object.fromEntries(DECISION_FIELDS.map((field) => [field, TEXT])));

const ROUTES: Record<string, Route> = {
  '/health': { summary: 'Whether the server is up.', security: [] },
  '/openapi.json': { summary: 'This document.' },
  '/session': { summary: 'The server, the caller, and the run that it is attached to.' },
  '/tickets': { summary: "A ticket that stands for the caller's token, once and for a minute.", body: closed({}) },
  '/tickets/redeem': { summary: 'The token that a ticket stands for.', body: closed({ ticket: TEXT }), security: [] },
  '/runs': { summary: 'The runs, newest first.', query: ['search', 'status', 'brief', ...PAGED] },
  '/waits': { summary: 'Every open wait of every run, those for a person first.', query: PAGED },
  '/runs/{runId}': { summary: 'A run, with its first 1000 steps.' },
  '/runs/{runId}/overview': { summary: 'Where a run stands, in a size that does not grow with it.' },
  '/runs/{runId}/timeline': {
    summary: 'Rows of phases, folded fan-outs and steps, with their times.',
    query: ['search', 'only', 'group', 'toggled', ...PAGED],
  },
  '/runs/{runId}/graph': { summary: 'Which steps followed which, with large groups folded.', query: ['view'] },
  '/runs/{runId}/audit': { summary: 'The audit trail, oldest first.', query: ['outcome', 'policy', ...PAGED] },
  '/runs/{runId}/waits/{stepKey}': { summary: 'What a wait shows, and whether that still holds.', query: ['brief'] },
  '/runs/{runId}/waits/{stepKey}/renew': { summary: 'Have a gate whose files changed ask again.', body: closed({}) },
  '/runs/{runId}/steps/{stepKey}/output': { summary: "The end of what a step printed, and of its agent's activity." },
  '/runs/{runId}/steps/{stepKey}/diff': { summary: 'What changed in the files while a step ran.' },
  '/runs/{runId}/steps': { summary: 'The steps of a run.', query: PAGED },
  '/runs/{runId}/steps/{stepKey}': { summary: 'One step in full.' },
  '/runs/{runId}/logs': { summary: 'What the steps printed.', query: ['stepKey', ...PAGED] },
  '/runs/{runId}/events': {
    summary: 'Events as they happen. Honours Last-Event-ID.',
    query: EVENTS,
    gives: 'text/event-stream',
  },
  '/runs/{runId}/events/list': { summary: 'A page of events.', query: [...EVENTS, 'limit'] },
  '/runs/{runId}/approve': { summary: 'Say yes to an open wait.', body: decision },
  '/runs/{runId}/reject': { summary: 'Say no to an open wait.', body: decision },
  '/runs/{runId}/resume': { summary: 'End a wait for something outside.', body: decision },
  '/runs/{runId}/cancel': { summary: 'End a run for good.', body: decision },
  '/hooks/{name}': { summary: "An event for a routine, admitted by that routine's signature.", body: {}, security: [] },
};

export function openApi() {
  const offered = Object.entries<Operation>(operations).filter(([, { needs }]) => needs);
  const routes = offered.map(([name, { summary, needs, fields, required }]): [string, Route] => [
    `/operations/${name}`,
    {
      operationId: name,
      summary,
      description: `Needs the right \`${needs}\`.`,
      query: needs === 'read' ? PAGED : [],
      body: { ...closed(fields), required },
    },
  ]);
  return {
    openapi: '3.1.0',
    info: { title: 'Cairn', version: ownVersion() },
    security: [{ token: [] }],
    paths: Object.fromEntries(
      [...Object.entries(ROUTES), ...routes].map(([path, route]) => [path, describe(path, route)]),
    ),
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: {
        Error: {
          type: 'object',
          required: ['error', 'code', 'message'],
          properties: { error: { enum: Object.values(FAILURES) }, code: TEXT, message: TEXT, hint: TEXT, place: TEXT },
        },
      },
    },
  };
}

function describe(path: string, { query = [], body, gives = 'application/json', ...rest }: Route) {
  const json = (schema: object) => ({ content: { 'application/json': { schema } } });
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: TEXT,
  }));
  return {
    [body ? 'post' : 'get']: {
      ...rest,
      parameters: [...inPath, ...query.map((name) => ({ name, in: 'query', schema: QUERY[name] }))],
      requestBody: body && json(body),
      responses: {
        200: { description: 'The result.', content: { [gives]: {} } },
        default: { description: 'A refusal or a failure.', ...json({ $ref: '#/components/schemas/Error' }) },
      },
    },
  };
}

function closed(properties: object) {
  return { type: 'object', properties, additionalProperties: false };
}
