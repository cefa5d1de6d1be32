import { testExecutor } from '../../executors/contract.js';
import { createCluster, useServer } from './cluster.js';

const server = useServer();

testExecutor(async (body, options) => {
  const cluster = createCluster(server, body, options);
  await cluster.startWorker('one');
  return cluster;
});
