import { hostname } from 'node:os';
import { badUsage } from '../../core/errors.ts';
import { DEFAULT_CONCURRENCY } from '../../engine/pass.ts';
import { runWorker } from '../../executors/temporal/worker.ts';
import { checkProcessOptions } from '../../steps/process-options.ts';
import type { Context } from '../context.ts';
import { addressOf } from './address.ts';
import { settingsOf } from './settings.ts';

interface Request {
  temporal?: string;
  queue?: string;
  concurrency?: number;
  name?: string;
}

export async function work(request: Request, { store, signal, onEntry }: Context) {
  const project = await store.project();
  const address = addressOf(request, project.config);
  if (!address) throw badUsage('A worker needs a Temporal server.', 'Name it: `cairn worker --temporal HOST:PORT`.');
  const settings = settingsOf(address, project);
  const { queue = settings.queue, concurrency = DEFAULT_CONCURRENCY, name = `${process.pid}@${hostname()}` } = request;
  checkProcessOptions({ queue });
  if (queue === 'local') throw badUsage('The queue "local" is the coordinator itself.', 'Name another with --queue.');
  const say = (line: string) => void onEntry?.({ line });
  return { name, attempts: await runWorker({ ...settings, project, queue, concurrency, name, signal, say }) };
}
