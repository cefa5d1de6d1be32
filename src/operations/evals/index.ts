import { texts } from '../fields.ts';
import { RUN_FIELD } from '../find.ts';
import { operation } from '../operation.ts';

const SUITE = { suite: { type: 'string', description: 'A suite in evals/, by the name of its file.' } } as const;
const ON_SUITE = { fields: SUITE, positional: ['suite'], required: ['suite'] } as const;

const work = () => import('./work.ts');

export const evalSnapshot = operation({
  summary: "Save a run's answers as a suite, in a file to commit.",
  fields: {
    run: RUN_FIELD,
    id: { type: 'string', description: 'The name of the suite.' },
    workflow: { type: 'string', description: "The workflow's file, if a program started the run." },
    overwrite: { type: 'boolean', description: 'Replace the snapshot of that name.' },
  },
  positional: ['run'],
  required: ['run', 'id'],
  handle: async (input, { store }) => (await work()).saveSnapshot(input, store),
});

export const evalReplay = operation({
  summary: "Run today's workflow against a snapshot's answers. No agent or other step runs.",
  needs: 'run',
  ...ON_SUITE,
  handle: async ({ suite }, { store }) => (await work()).replaySuite(suite, store),
});

export const evalCompare = operation({
  summary: 'Show how a replay differs from its snapshot, or how the agents did on a suite of cases.',
  needs: 'run',
  ...ON_SUITE,
  handle: async ({ suite }, { store }) => (await work()).latestResult(suite, store),
});

export const evalScore = operation({
  summary: 'Run a suite of cases live, on each agent and model, or score a replay.',
  needs: 'run',
  ...ON_SUITE,
  fields: {
    ...SUITE,
    agent: texts('An agent to try. Repeat it to compare several.'),
    model: texts('A model to try on each agent. Repeat it likewise.'),
    mock: { type: 'boolean', description: 'Simulate every agent. Such a result passes no gate.' },
    again: { type: 'boolean', description: 'Run the cases anew, although they have run on this very workflow.' },
    maxAgents: { type: 'integer', minimum: 0, description: 'The cap on agent calls, over all cases (default 100).' },
    maxCost: { type: 'number', minimum: 0, description: 'The cap on known cost in USD, over all cases (default 25).' },
  },
  handle: async (input, context) => (await work()).scoreSuite(input, context),
});

export const evalGate = operation({
  summary: 'Fail if a replay differs, or if the cases lack a passing result on this workflow. It costs nothing.',
  needs: 'run',
  ...ON_SUITE,
  handle: async ({ suite }, { store }) => (await work()).latestResult(suite, store),
});

export const evalReport = operation({
  summary: 'Show the last result of each suite as Markdown, and whether it is stale.',
  needs: 'read',
  fields: SUITE,
  positional: ['suite'],
  handle: async ({ suite }, { store }) => (await work()).savedResults(suite, store),
});
