import { makePayloads } from '../payloads.js';

const STEPS = 10_000;

export const description = '10,000 steps at once, from submission to result';
export const peers = ['langgraph', 'mastra', 'openworkflow', 'dbos'];

export const measure = (launch) => launch();

export async function perform(engine) {
  const payloads = makePayloads(STEPS);
  const indexes = Array.from({ length: STEPS }, (_, index) => index);
  const run = engine.fanOut(indexes, payloads.produce, (results) => {
    for (const index of indexes) payloads.check(results[index], index);
    return { count: results.length };
  });

  const startedMs = performance.now();
  const { count } = await run('fan-out');
  const ms = performance.now() - startedMs;

  if (count !== STEPS) throw new Error(`The run gathered ${count} results, not ${STEPS}.`);
  payloads.checkRanFrom(0);
  return { ms };
}
