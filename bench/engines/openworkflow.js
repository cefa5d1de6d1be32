import { join } from 'node:path';
import { OpenWorkflow } from 'openworkflow';
import { BackendSqlite } from 'openworkflow/sqlite';

/** openworkflow on SQLite. It allows 1,000 steps in a row at most. */
export function open(dir) {
  const backend = BackendSqlite.connect(join(dir, 'openworkflow.db'));
  const client = new OpenWorkflow({ backend });

  function runnerOf(body) {
    let ended;
    const flow = client.defineWorkflow({ name: 'bench' }, ({ step }) => body(step).finally(ended.resolve));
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
  }

  return {
    chain: (length, link) =>
      runnerOf(async (step) => {
        let result;
        for (let index = 0; index < length; index++) {
          result = await step.run({ name: `link-${index}` }, () => link(index, result));
        }
        return result;
      }),

    fanOut: (indexes, work, gather) =>
      runnerOf(async (step) =>
        gather(await Promise.all(indexes.map((index) => step.run({ name: `work-${index}` }, () => work(index))))),
      ),

    close: () => backend.stop(),
  };
}
