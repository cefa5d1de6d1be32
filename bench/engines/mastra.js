import { join } from 'node:path';
import { Mastra } from '@mastra/core/mastra';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { LibSQLStore } from '@mastra/libsql';
import { z } from 'zod';

const anything = { inputSchema: z.any(), outputSchema: z.any() };

// Storage version 2 saves what a step changed, not the whole run. No other engine validates or streams here.
const options = { storageVersion: 2, validateInputs: false, emitStepEvents: false };

/** Mastra on libsql. */
export async function open(dir) {
  const storage = new LibSQLStore({ id: 'bench', url: `file:${join(dir, 'mastra.db')}` });
  await storage.init();
  const mastra = new Mastra({ storage, logger: false });

  function runnerOf(flow, inputData, read) {
    mastra.addWorkflow(flow.commit());
    return async (runId) => {
      const run = await flow.createRun({ runId });
      const { status, result, error } = await run.start({ inputData });
      if (status !== 'success') throw new Error(`The run ended as ${status}: ${error?.message}`);
      return read(result);
    };
  }

  return {
    // One looping step, so that the stored run holds one result.
    chain(length, link) {
      const execute = async ({ inputData }) => link(inputData.index + 1, inputData);
      const flow = createWorkflow({ id: 'chain', ...anything, options }).dountil(
        createStep({ id: 'link', ...anything, execute }),
        async ({ inputData }) => inputData.index + 1 === length,
      );
      return runnerOf(flow, { index: -1 }, (last) => last);
    },

    // Gathering in a step of its own would store all the results once more.
    fanOut(indexes, work, gather) {
      const flow = createWorkflow({ id: 'fan-out', ...anything, options }).foreach(
        createStep({ id: 'work', ...anything, execute: async ({ inputData }) => work(inputData) }),
        { concurrency: indexes.length },
      );
      return runnerOf(flow, indexes, gather);
    },

    close: () => mastra.shutdown(),
  };
}
