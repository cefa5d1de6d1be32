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

  return {
    fanOut(indexes, work, gather) {
      const workStep = createStep({ id: 'work', ...anything, execute: async ({ inputData }) => work(inputData) });
      // Gathering in a step of its own would store all the results once more.
      const flow = createWorkflow({ id: 'fan-out', ...anything, options })
        .foreach(workStep, { concurrency: indexes.length })
        .commit();
      mastra.addWorkflow(flow);

      return async (runId) => {
        const run = await flow.createRun({ runId });
        const { status, result, error } = await run.start({ inputData: indexes });
        if (status !== 'success') throw new Error(`The run ended as ${status}: ${error?.message}`);
        return gather(result);
      };
    },

    close: () => mastra.shutdown(),
  };
}
