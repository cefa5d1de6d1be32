import { join, resolve } from 'node:path';
import { CairnError, hasCode } from '../../core/errors.ts';
import type { RunOptions } from '../../core/events.ts';
import type { Project } from '../../core/project.ts';
import type { DriveRequest } from '../../engine/drive.ts';
import type { Pass } from '../../engine/pass.ts';
import { Consent, refuseUncommitted } from '../../executors/temporal/consent.ts';
import { Exchange } from '../../executors/temporal/exchange.ts';
import { TemporalExecutor } from '../../executors/temporal/executor.ts';
import { Server } from '../../executors/temporal/server.ts';
import { localExecutorOf } from '../../steps/attempt.ts';
import { routingOf } from '../../steps/process-options.ts';
import { homeOf } from '../../steps/worktree/home.ts';
import { uncommittedIn } from '../../workspace/merge.ts';
import { Repository } from '../../workspace/repository.ts';
import { ownLogs } from '../../workspace/snapshots.ts';
import type { Store } from '../context.ts';
import { addressOf } from './address.ts';
import { stopAll, sweep, ticketsOf, tryToWithdraw } from './clear-up.ts';
import { settingsOf } from './settings.ts';

/** Finds what would stop a run with workers, and then has each of its passes use them. */
export async function useWorkers(plan: DriveRequest, address: string | undefined, store: Store): Promise<void> {
  const { project, journal, history, reason, prepare } = plan;
  const before = addressOf(history.options, {});
  // What workers still have is about to start again here.
  if (before && !address) await tryToWithdraw({ journal, run: journal.run(plan.id)! }, before, store);
  if (address === undefined) return;

  const options = { ...history.options, ...plan.options };
  const settings = settingsOf(address, project);
  const repository = await findRepository(resolve(project.root, options.cwd ?? '.'), project);
  await new Exchange(repository, settings.remote).url();
  await (await Server.open(settings, project.env)).close();
  // Later on, some of it is the run's own, and each step's files are checked as they go.
  if (reason === 'start' && !mayPushAll(options, project)) refuseUncommitted(await workIn(repository));

  plan.options.temporal = address;
  plan.prepare = async (pass) => {
    const workspace = await prepare(pass);
    if (!pass.ending) await pass.holdFor(coordinate(pass, address));
    return workspace;
  };
}

/** Has a pass send its attempts to workers, and clear up after them when it ends. */
async function coordinate(pass: Pass, address: string): Promise<void> {
  const { project, history, run, dir: runDir, scratchDir, secrets } = pass;
  const settings = settingsOf(address, project);
  const { repository, refs } = await homeOf(pass);
  const exchange = new Exchange(repository, settings.remote);
  const url = await exchange.url();
  const server = await Server.open(settings, project.env);
  const notice = (text: string) => pass.notice(text);
  server.onAway = () => notice(`Temporal at ${address} does not answer. The run waits for it.`);

  const inherited = ticketsOf(history);
  const clearUp = async () => {
    await pass.committed();
    const { status } = pass.ending!;
    const left = ticketsOf(history);
    // A step that was edited, or never got its turn, may still have an attempt at work.
    const strays =
      status === 'waiting'
        ? inherited.filter(({ id }) => !left.some((other) => other.id === id))
        : [...inherited, ...left];
    await stopAll(server, strays);
    if (left.length === 0 || status === 'succeeded' || status === 'cancelled')
      await sweep(exchange, refs, history.pass);
  };
  pass.kept.add({
    async close(worktree) {
      if (worktree) return;
      await clearUp().catch(() =>
        notice(`Refs may be left under ${refs.prefix} on ${url}. They go when \`cairn gc\` removes the run.`),
      );
      await server.close();
    },
  });

  const isAllowed = mayPushAll(history.options, project);
  const executor = new TemporalExecutor({
    ...{ project, runId: run.id, runDir, scratchDir, secrets, repository, refs, exchange, server, notice },
    pass: history.pass,
    local: localExecutorOf(pass),
    consent: isAllowed ? undefined : new Consent(join(runDir, 'received', 'contents')),
    tickets: () => ticketsOf(history),
    halt: (error) => pass.halt(error),
  });
  Object.assign(routingOf(pass), { executor, queue: settings.queue });
  if (history.reason === 'continue') return;
  const what = `HEAD with its history, ${isAllowed ? 'your uncommitted work, ' : ''}the run's edits, and long prompts and results`;
  notice(
    `Steps go to workers through ${address}. Until it ends, the run pushes to ${refs.prefix}/ on ${url}: ${what}.`,
  );
}

function mayPushAll({ pushUncommitted }: RunOptions, { config }: Project): boolean {
  return pushUncommitted ?? config.temporal?.pushUncommitted ?? false;
}

async function findRepository(dir: string, { env }: Project): Promise<Repository> {
  const found = await Repository.find(dir, env).catch((error: unknown) => {
    if (!hasCode(error, 'NO_REPOSITORY')) throw error;
  });
  if (found && !(await found.isInIgnoredFolder())) return found;
  throw new CairnError('NO_REPOSITORY', `Files reach workers through git, and git does not track ${dir}.`, {
    hint: 'Start the run in a repository with a commit and a remote, or without workers: `--temporal off`.',
  });
}

async function workIn(repository: Repository): Promise<string[]> {
  const logs = ownLogs(repository.top);
  return (await uncommittedIn(repository, repository.top)).filter((path) => !logs.includes(path));
}
