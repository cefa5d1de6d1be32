import { join } from 'node:path';
import { OpenWorkflow } from 'openworkflow';
import { BackendSqlite } from 'openworkflow/sqlite';

/** openworkflow on SQLite. It allows 1,000 steps in a run at most. */
export function open(dir) {
  const backend = BackendSqlite.connect(join(dir, 'openworkflow.db'));
  const client = new OpenWorkflow({ backend });

  return {
    chain(length, link) {
      let ended;
      const flow = client.defineWorkflow({ name: 'chain' }, async ({ step }) => {
        try {
          let result;
          for (let index = 0; index < length; index++) {
            result = await step.run({ name: `link-${index}` }, () => link(index, result));
          }
          return result;
        } finally {
          ended.resolve();
        }
      });
      const worker = client.newWorker();

      // `worker.start()`, `worker.stop()` and `handle.result()` poll with sleeps of up to a second, so drive it by hand.
      return async () => {
        ended = Promise.withResolvers();
        const { workflowRun } = await flow.run();
        await worker.tick();
        await ended.promise;
        // Its SQLite calls are synchronous, so the outcome is stored by the next turn of the event loop.
        await new Promise(setImmediate);
        const { status, output, error } = await backend.getWorkflowRun({ workflowRunId: workflowRun.id });
        if (status !== 'completed') throw new Error(`The run ended as ${status}: ${error?.message}`);
        return output;
      };
    },

    close: () => backend.stop(),
  };
}
