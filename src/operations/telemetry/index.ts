import { operation } from '../operation.ts';

const work = () => import('./work.ts');

export const telemetryOperations = {
  telemetryStatus: operation({
    summary: 'Show what this project sends, and where.',
    fields: {},
    handle: async (_, { store }) => (await work()).status(store),
  }),
  telemetryOn: operation({
    summary: 'Send traces or summaries of the runs that you start in this project from now on.',
    fields: {
      traces: { type: 'string', description: 'The address of an OpenTelemetry collector that takes OTLP over HTTP.' },
      header: { type: 'array', items: { type: 'string' }, description: 'A header for the collector, as NAME=VALUE.' },
      team: { type: 'string', description: "The address of a team's `cairn serve`." },
      token: { type: 'string', description: 'A token of that server that may report (default: CAIRN_TEAM_TOKEN).' },
    },
    handle: async (input, { store }) => (await work()).switchOn(input, store),
  }),
  telemetryOff: operation({
    summary: 'Send nothing more, and forget the addresses and tokens.',
    fields: {},
    handle: async (_, { store }) => (await work()).switchOff(store),
  }),
  telemetrySend: operation({
    summary: 'Check each address, and send what is left over.',
    fields: {},
    handle: async (_, { store }) => (await work()).send(store),
  }),
  telemetryReceive: operation({
    summary: "Count a run of another machine in this project's stats.",
    needs: 'report',
    fields: { summary: { description: 'The summary of the run. Without it, the request only tries the token.' } },
    handle: async ({ summary }, context) => (await work()).receive(summary, context),
  }),
  telemetryForget: operation({
    summary: 'Remove the runs that one token has reported.',
    fields: { reporter: { type: 'string', description: 'The name of the token.' } },
    positional: ['reporter'],
    required: ['reporter'],
    handle: async ({ reporter }, { store }) => (await work()).forget(reporter, store),
  }),
};
