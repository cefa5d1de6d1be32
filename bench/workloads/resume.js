import { makePayloads } from '../payloads.js';

const FINISHED_STEPS = 1000;

// The system's monotonic clock, which both processes share.
const clockMs = () => Number(process.hrtime.bigint()) / 1e6;

export const description = 'after SIGKILL at 1,000 steps, from starting a process to its first new step';
// Mastra and openworkflow first wait out the dead owner's lease, which takes seconds.
export const peers = ['langgraph', 'dbos'];

export function measure(launch) {
  launch({ phase: 'crash', signal: 'SIGKILL' });
  const startedMs = clockMs();
  const { newStepAtMs, peakRssMb } = launch({ phase: 'resume' });
  return { ms: newStepAtMs - startedMs, peakRssMb };
}

export async function perform(engine, phase) {
  const payloads = makePayloads(FINISHED_STEPS + 1);
  let newStepAtMs;
  const run = engine.chain(FINISHED_STEPS + 1, (index, previous) => {
    if (index === FINISHED_STEPS) {
      if (phase === 'crash') process.kill(process.pid, 'SIGKILL');
      newStepAtMs = clockMs();
    }
    return payloads.link(index, previous);
  });

  payloads.check(await run('resume', { resume: phase === 'resume' }), FINISHED_STEPS);
  payloads.checkRanFrom(FINISHED_STEPS);
  return { newStepAtMs };
}
