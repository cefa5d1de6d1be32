// A program of its own. It starts when a run's process has died without sending its last notification.
import { Store } from '../operations/context.ts';
import { JOB_VARIABLE, type StandInJob } from '../operations/notify/stand-in.ts';
import { notifyOfDeath } from '../operations/notify/work.ts';

const { [JOB_VARIABLE]: job, ...env } = process.env;
const { id, store: options }: StandInJob = JSON.parse(job!);
const store = new Store({ ...options, env });
await notifyOfDeath(id, store);
await store.close();
