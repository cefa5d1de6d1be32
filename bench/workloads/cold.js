import { makePayloads } from '../payloads.js';

const STEPS = 3;

export const description = 'the whole process for 3 steps, on an existing store';
export const peers = ['langgraph', 'mastra', 'openworkflow', 'dbos'];

// A sample is so short that noise would swamp a median of a few.
export const samplesPerRound = 5;

export function measure(launch) {
  launch({ phase: 'create-store' });
  const startedMs = performance.now();
  const { peakRssMb } = launch({ phase: 'cold' });
  return { ms: performance.now() - startedMs, peakRssMb };
}

export async function perform(engine, phase) {
  const payloads = makePayloads(STEPS);
  const run = engine.chain(STEPS, payloads.link);

  payloads.check(await run(phase), STEPS - 1);
  payloads.checkRanFrom(0);
}
