import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { CairnError } from '../../core/errors.ts';
import type { Claim } from '../../core/events.ts';
import type { History, StepRecord } from '../../core/history.ts';
import { digest } from '../../core/key.ts';
import { DEFAULT_CONCURRENCY } from '../../engine/pass.ts';
import type { Offer } from '../../steps/agent/host.ts';
import type { Context, Store } from '../context.ts';
import { continueRun } from '../continue.ts';
import { typedDuration } from '../duration.ts';
import { findRun, type Found, untilReleased } from '../find.ts';
import { refuseOwnSteps } from '../own-steps.ts';
import { sign } from '../settle.ts';
import { earlierResults } from './earlier.ts';

/** A pass that only opens the next steps is over by then, and all of them are seen together. */
const SETTLING_MS = 3_000;
/** Below the minute after which most MCP clients give up on a call. */
const PATIENCE_MS = 45_000;
const POLL_MS = 100;

export type HostTask = ReturnType<typeof toTask>;

interface Request {
  run: string;
  limit?: number;
  lease?: string;
  token?: string;
  peek?: boolean;
  actor?: string;
}

export async function dispatchTasks(request: Request, context: Context): Promise<HostTask[]> {
  const { store, signal } = context;
  const { limit = Infinity, token, peek } = request;
  const leaseMs = request.lease === undefined ? undefined : typedDuration(request.lease, '--lease');
  const found = await findRun(store, request.run);
  const { journal, run } = found;
  await refuseOwnSteps(run, store);
  const history = journal.history(run);
  const { config } = await store.project();
  const { actor } = sign({}, request, store);

  const claim = (step: StepRecord, secret: string = randomUUID()) => {
    const ms = leaseMs ?? offerOf(step).leaseMs ?? Infinity;
    // Doing a `once` step a second time is nothing that a clock may decide.
    const until = step.info.once || ms === Infinity ? null : Date.now() + ms;
    history.apply(
      journal.append(run, { type: 'step.claimed', key: step.key, claim: { id: digest(secret), actor, until } }),
    );
    journal.keepSummary(run, undefined);
    return toTask(step, history, found, store, secret);
  };
  const take = () => {
    journal.catchUp(run, history);
    const open = openSteps(history);
    if (peek) return open.slice(0, limit).map((step) => toTask(step, history, found, store));
    if (token !== undefined)
      return [claim(open.find((step) => step.claim?.id === digest(token)) ?? staleClaim(found), token)];
    const free = open.filter((step) => !isHeld(step.claim));
    const room = (history.options.concurrency ?? config.concurrency ?? DEFAULT_CONCURRENCY) - countAtWork(history);
    return free.slice(0, Math.max(0, Math.min(limit, room))).map((step) => claim(step));
  };

  // Whoever handed it in was cut off before the run could act on it.
  if (!run.owner && [...history.steps.values()].some((step) => isUnchecked(step) && step.seenPass === history.pass))
    await continueRun(run.id, context);
  const deadline = performance.now() + (peek ? 0 : PATIENCE_MS);
  for (let { owner } = (await untilReleased(found, SETTLING_MS, signal)).run; ; owner = journal.run(run.id)?.owner) {
    const tasks = await journal.database.transaction(take);
    if (tasks.length > 0 || !owner || performance.now() >= deadline) return tasks;
    await pause(POLL_MS, undefined, { signal });
  }
}

/** Something was handed in, and the run has not yet judged it. */
export function isUnchecked({ wait, result }: StepRecord): boolean {
  return wait?.kind === 'host' && wait.decision !== undefined && !result;
}

/** Outside the workspace, where it would count as an edit, and apart from that of any other claim. */
export function resultPath({ journal, run }: Found, { id }: Claim): string {
  return join(journal.dirOf(run), 'results', `${id.slice(0, 16)}.md`);
}

export function staleClaim({ run }: Found): never {
  throw new CairnError('STALE_CLAIM', 'That token holds no step any more. Nothing was recorded.', {
    hint: `Leave the step to whoever has it now, and take another with \`cairn dispatch ${run.id}\`.`,
  });
}

function openSteps(history: History): StepRecord[] {
  // Until a pass has come to a wait again, it may be one that an edit has done away with.
  return [...history.waiting].filter(({ wait, seenPass }) => wait!.kind === 'host' && seenPass === history.pass);
}

function countAtWork(history: History): number {
  const isAtWork = (step: StepRecord) =>
    step.wait?.kind === 'host'
      ? !step.result && isHeld(step.claim) && (history.status === 'running' || history.waiting.has(step))
      : step.running && history.status === 'running';
  return [...history.steps.values()].filter(isAtWork).length;
}

function isHeld(claim: Claim | undefined): boolean {
  return claim !== undefined && Date.now() < (claim.until ?? Infinity);
}

function offerOf({ wait }: StepRecord): Offer {
  return wait!.proposal as unknown as Offer;
}

function toTask(step: StepRecord, history: History, found: Found, { root }: Store, token?: string) {
  const { key, info, wait, attempts } = step;
  const { cwd, leaseMs: _leaseMs, ...offer } = offerOf(step);
  const claim = isHeld(step.claim) || token ? step.claim : undefined;
  const path = claim && resultPath(found, claim);
  if (path) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return {
    runId: found.run.id,
    stepKey: key,
    label: info.label,
    kind: info.kind,
    status: claim ? 'running' : 'waiting',
    attempts: attempts + (claim ? 1 : 0),
    token: token ?? null,
    claimedBy: claim?.actor ?? null,
    leaseUntil: claim?.until ? new Date(claim.until).toISOString() : null,
    resultPath: path ?? null,
    cwd: resolve(root, cwd),
    phase: info.phase ?? null,
    role: info.role ?? null,
    schema: wait!.schema,
    ...offer,
    earlier: earlierResults(step, history, found.journal),
  };
}
