import { plural } from '../../core/text.ts';
import type { OperationName } from '../../operations/index.ts';
import type { DestinationView } from '../../operations/telemetry/work.ts';
import type { Commands } from '../commands.ts';
import { printable } from '../terminal.ts';

const ofDestinations = {
  render: (views: DestinationView[]) =>
    views.length > 0 ? printable(views.map(describe).join('\n')) : 'Telemetry is off. Nothing is sent.',
  exitCode: (views: DestinationView[]) => Number(views.some(({ problem }) => problem)),
};

export const telemetryCommands: Commands<Extract<OperationName, `telemetry${string}`>> = {
  telemetryStatus: { ...ofDestinations, words: 'telemetry status', examples: ['telemetry status'] },
  telemetryOn: {
    ...ofDestinations,
    words: 'telemetry on',
    examples: [
      'telemetry on --traces http://localhost:4318',
      'telemetry on --team https://cairn.example.com --token TOKEN',
    ],
  },
  telemetryOff: { ...ofDestinations, words: 'telemetry off', examples: ['telemetry off'] },
  telemetrySend: { ...ofDestinations, words: 'telemetry send', examples: ['telemetry send'] },
  telemetryReceive: {
    words: 'telemetry receive',
    examples: ['telemetry receive --summary summary.json'],
    render: ({ received }) => (received ? 'Counted.' : 'No summary was given.'),
  },
  telemetryForget: {
    words: 'telemetry forget',
    examples: ['telemetry forget ci'],
    render: ({ removed }) => `Removed ${plural(removed, 'reported run')}.`,
  },
};

function describe({ kind, url, setBy, unsent, problem }: DestinationView): string {
  const [what, variable] = kind === 'traces' ? ['Traces', 'CAIRN_TRACES_URL'] : ['Summaries of runs', 'CAIRN_TEAM_URL'];
  return [
    `${what} go to ${url}${setBy === 'environment' ? `, since ${variable} is set` : ''}.`,
    problem && `It ${problem}.`,
    unsent > 0 && `Left to send: ${plural(unsent, 'run')}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
