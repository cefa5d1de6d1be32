/** Runs a function when the current test ends. In a benchmark, that is when the process does. */
export const cleanUp = process.env.VITEST
  ? (await import('vitest')).onTestFinished
  : (work) => process.setMaxListeners(0).once('exit', work);
