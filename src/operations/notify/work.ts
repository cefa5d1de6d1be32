import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { type ErrorData, toErrorData } from '../../core/errors.ts';
import type { History, StepRecord } from '../../core/history.ts';
import type { Project } from '../../core/project.ts';
import type { Drive, DriveRequest } from '../../engine/drive.ts';
import { cancelFile } from '../../engine/monitor.ts';
import type { Observer } from '../../engine/pass.ts';
import { claimNotifications } from '../../journal/notifications.ts';
import { type Notification, ofEnding, ofFailedStart, ofWaits } from '../../triggers/notification.ts';
import type { Store } from '../context.ts';
import { findRun, untilReleased } from '../find.ts';
import { leaveStandIn } from './stand-in.ts';

/** Waits that open together make one notification, and one that a flag settles makes none. */
const GATHER_MS = 200;
/** The run's other branches may well settle these, so they are news only once it has stopped for them. */
const SELF_SETTLING = ['board', 'signal', 'host'];
/** A dying process closes its files a moment before it counts as dead. */
const DYING_MS = 2_000;

/** Adds to a run's observer that a person is told when the run waits or has ended. Nothing of it can fail the run. */
export function notifying({ id, project, journal, secrets, observer }: DriveRequest, store: Store) {
  let queue: Promise<unknown> = Promise.resolve();
  let isGathering = false;
  const tell = (news: Notification) => deliver(secrets.maskData(news), project);
  const enqueue = (work: () => Promise<unknown>) =>
    store.closeAfter(
      (queue = queue.then(work).catch((error: unknown) => complain(toErrorData(error).message, project))),
    );

  async function tellOfWaits(history: History): Promise<void> {
    if (history.status === 'running') await pause(GATHER_MS);
    isGathering = false;
    const isNews = ({ wait }: StepRecord) =>
      wait!.kind !== 'timer' && (history.status === 'waiting' || !SELF_SETTLING.includes(wait!.kind));
    const open = [...history.waiting].filter(isNews).map((step) => ({ ...step }));
    if (open.length === 0 || !wants(project, 'waiting')) return;
    const fresh = await claimNotifications(journal, journal.run(id)!, open.map(newsOf));
    const steps = open.filter((step) => fresh.has(newsOf(step)));
    if (steps.length > 0) await tell(ofWaits(id, history, steps));
  }

  /** Until all is told, another process is ready to do it in this one's place. */
  function guard(drive: Drive): void {
    if (!wants(project, 'ended', 'interrupted')) return;
    const dismiss = leaveStandIn(id, store);
    const allTold = () => queue;
    store.closeAfter(drive.summary.then(allTold, allTold).then(dismiss));
  }

  const telling: Observer = {
    onActivity: observer?.onActivity?.bind(observer),
    staysOpen: observer?.staysOpen?.bind(observer),
    onEvent(event, history) {
      const ending = event.type === 'pass.ended' ? event : undefined;
      if ((event.type === 'wait.opened' || ending?.status === 'waiting') && !isGathering) {
        isGathering = true;
        enqueue(() => tellOfWaits(history));
      }
      if (ending && hasEndedWithNews(history)) {
        const news = ofEnding(id, history);
        if (wants(project, 'ended', ending.status)) enqueue(() => tell(news));
      }
      observer?.onEvent?.(event, history);
    },
  };
  return { observer: telling, guard };
}

/** Whoever interrupts a run knows of it. */
function hasEndedWithNews({ status, error }: History): boolean {
  return status !== 'waiting' && (status !== 'interrupted' || error !== undefined);
}

/** A host that is at work stops the run at every step, so all of its waits are one piece of news. */
function newsOf({ wait }: StepRecord): string {
  return wait!.kind === 'host' ? 'host' : wait!.hash;
}

/** For a run that was ended with no process driving it. */
export function notifyOfEnding(id: string, history: History, store: Store): void {
  tellOnce(ofEnding(id, history), history.status, store);
}

export async function notifyOfDeath(id: string, store: Store): Promise<void> {
  const { journal, run } = await untilReleased(await findRun(store, id), DYING_MS);
  // `cairn cancel` kills an owner that does not answer, and then tells of it.
  const isCancelled = existsSync(cancelFile(journal.dirOf(run)));
  const history = journal.history(run);
  if (run.owner || isCancelled) return;
  if (history.status === 'running') {
    history.status = 'interrupted';
    history.error = { code: 'KILLED', message: 'Its process was killed, or crashed.' };
  }
  if (hasEndedWithNews(history)) notifyOfEnding(id, history, store);
}

export function notifyOfFailedStart(trigger: string, error: ErrorData, store: Store): void {
  tellOnce(ofFailedStart(trigger, error), 'failed', store);
}

function tellOnce(news: Notification, status: string, store: Store): void {
  const tell = (project: Project) => (wants(project, 'ended', status) ? deliver(news, project) : undefined);
  // A broken configuration names nobody to tell.
  store.closeAfter(
    store
      .project()
      .then(tell)
      .catch(() => {}),
  );
}

function wants({ config: { notify } }: Project, ...names: string[]): boolean {
  return notify !== undefined && (notify.on?.some((name) => names.includes(name)) ?? true);
}

async function deliver(news: Notification, project: Project): Promise<void> {
  for (const problem of await (await import('../../triggers/notify.ts')).send(news, project))
    complain(`${problem} (${news.runId ? `run ${news.runId}` : news.event})`, project);
}

/** A background run has no stderr, and its journal is closed to news once it has ended. */
function complain(problem: string, { stateDir }: Project): void {
  const line = problem.replace(/\p{Cc}/gu, ' ');
  try {
    process.stderr.write(`${line}\n`);
    mkdirSync(join(stateDir, 'runs'), { recursive: true, mode: 0o700 });
    appendFileSync(join(stateDir, 'runs', 'notify.log'), `${new Date().toISOString()} ${line}\n`);
  } catch {
    // There is nowhere left to say it.
  }
}
