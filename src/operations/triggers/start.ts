import { packageNameOf } from '../../formats/package/names.ts';
import { resolve } from 'node:path';
import { hasCode, toErrorData } from '../../core/errors.ts';
import { newOwner, type Owner, retire } from '../../journal/owner.ts';
import { type Firing, type Trigger, TriggerTable } from '../../journal/triggers.ts';
import { Secrets } from '../../process/secrets.ts';
import { TriggerFiles } from '../../triggers/files.ts';
import { inputOf, type Job, withSecretsRestored } from '../../triggers/job.ts';
import { sourcePath } from '../../workspace/shipped.ts';
import { Store } from '../context.ts';
import { detach } from '../detach.ts';
import { notifyOfFailedStart } from '../notify/work.ts';

type Starter = Trigger<{ job: Job }>;

/** Whatever `work` takes and leaves unfinished is free for a daemon to take over. */
export async function asOwner<T>(work: (owner: Owner) => Promise<T>): Promise<T> {
  const owner = newOwner(false);
  return work(owner).finally(() => retire(owner));
}

/**
 * Starts the run of a firing, in a process of its own, and records how that went. Doing so twice is harmless: the run's
 * id follows from the firing, and a run that exists is left alone.
 */
export async function startRun(table: TriggerTable<unknown>, trigger: Starter, firing: Firing, store: Store) {
  const journal = await store.journal();
  const secrets = new Secrets(store.env);
  const outcome: Firing = { ...firing, status: 'started', owner: undefined, payload: undefined };
  try {
    const job = withSecretsRestored(trigger.data.job, secrets);
    const { root, stateDir: dir, env, overrides: config } = store;
    const workflow = job.file
      ? (packageNameOf(job.file) ?? sourcePath(root, job.file))
      : new TriggerFiles(dir).promptWorkflow();
    await detach(
      { id: firing.runId!, workflow, input: inputOf(job, firing.payload), options: job.options, onlyIfNew: true },
      new Store({ cwd: resolve(root, job.options.cwd ?? '.'), dir, env, config }),
    );
  } catch (error) {
    if (!hasCode(error, 'RUN_ACTIVE', 'RUN_EXISTS') && !journal.run(firing.runId!))
      Object.assign(outcome, { status: 'failed', runId: undefined, error: secrets.maskData(toErrorData(error)) });
  }
  const isRepeat = outcome.error && table.firings(trigger, 2)[1]?.error?.message === outcome.error.message;
  await journal.database.transaction(() => table.record(outcome));
  if (outcome.error && !isRepeat) notifyOfFailedStart(`${table.kind} ${trigger.name}`, outcome.error, store);
  return outcome;
}

/** Takes over the firings of processes that died before they saw their runs begin. */
export async function startAbandoned(store: Store, onFiring: (name: string, firing: Firing) => void): Promise<void> {
  const { database } = await store.journal();
  const tables = (['schedule', 'routine'] as const).map((kind) => new TriggerTable<Starter['data']>(database, kind));
  const any = tables[0]!;
  while (any.abandoned().length > 0) {
    await asOwner(async (owner) => {
      const firing = await database.transaction(() => {
        const [first] = any.abandoned();
        return first && any.record({ ...first, at: Date.now(), owner });
      });
      for (const table of tables) {
        const trigger = firing && table.numbered(firing.trigger);
        if (trigger) onFiring(trigger.name, await startRun(table, trigger, firing, store));
      }
    });
  }
}
