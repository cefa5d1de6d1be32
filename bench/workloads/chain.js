import { makePayloads } from '../payloads.js';

const STEPS = 1000;

export const description = '1,000 steps in a row, from submission to result';
export const peers = ['langgraph', 'mastra', 'openworkflow', 'dbos'];

export const measure = (launch) => launch();

export async function perform(engine) {
  const payloads = makePayloads(STEPS);
  const run = engine.chain(STEPS, payloads.link);

  const startedMs = performance.now();
  const last = await run('chain');
  const ms = performance.now() - startedMs;

  payloads.check(last, STEPS - 1);
  payloads.checkRanFrom(0);
  return { ms };
}
