import { text } from '../fields.ts';
import { operation } from '../operation.ts';

export const worker = operation({
  summary: 'Take the agent calls and commands of runs on other machines. Start it in a clone of the project.',
  fields: {
    temporal: text("The Temporal server's address (default: that in cairn.config.json)."),
    queue: text('The queue to take steps from (default cairn).'),
    concurrency: { type: 'integer', minimum: 1, description: 'How many it runs at once (default 8).' },
    name: text('What runs and `cairn doctor` call it (default PID@HOST).'),
  },
  handle: async (input, context) => (await import('./work.ts')).work(input, context),
});
