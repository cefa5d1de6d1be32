import { basename } from 'node:path';
import { DBOS } from '@dbos-inc/dbos-sdk';

/** DBOS on a Postgres with default settings, through a Unix socket. Each store is a database. */
export async function open(dir) {
  // A workflow must be registered before the launch, which at once recovers those that were cut off.
  const body = Promise.withResolvers();
  const flow = DBOS.registerWorkflow(async () => (await body.promise)(), { name: 'bench' });
  const database = basename(dir).replace('-', '_').toLowerCase();
  DBOS.setConfig({
    name: 'bench',
    applicationVersion: '1',
    systemDatabaseUrl: `postgresql://bench@localhost/${database}?host=${process.env.PGHOST}`,
    logLevel: 'error',
    runAdminServer: false,
  });
  await DBOS.launch();

  function runnerOf(work) {
    body.resolve(work);
    return async (workflowID, { resume } = {}) =>
      (resume ? DBOS.retrieveWorkflow(workflowID) : await DBOS.startWorkflow(flow, { workflowID })()).getResult();
  }

  return {
    chain: (length, link) =>
      runnerOf(async () => {
        let result;
        for (let index = 0; index < length; index++) {
          result = await DBOS.runStep(async () => link(index, result), { name: 'link' });
        }
        return result;
      }),

    fanOut: (indexes, work, gather) =>
      runnerOf(async () =>
        gather(await Promise.all(indexes.map((index) => DBOS.runStep(async () => work(index), { name: 'work' })))),
      ),

    close: () => DBOS.shutdown(),
  };
}
