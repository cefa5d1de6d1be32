import { resolve } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { badUsage, CairnError } from '../../core/errors.ts';
import type { Decision } from '../../core/events.ts';
import type { History, StepRecord } from '../../core/history.ts';
import { digest, withUnixNewlines } from '../../core/key.ts';
import { toJsonText } from '../../core/result.ts';
import type { Summary } from '../../core/summary.ts';
import { Secrets } from '../../process/secrets.ts';
import { readText } from '../../workspace/text-file.ts';
import type { Context } from '../context.ts';
import { continueRun } from '../continue.ts';
import { findRun, findStep, type Found, summaryOf, untilReleased } from '../find.ts';
import { refuseOwnSteps } from '../own-steps.ts';
import { sign } from '../settle.ts';
import { isUnchecked, resultPath, staleClaim } from './dispatch.ts';

const POLL_MS = 25;
/** Long enough for a run that has little left to do to say how it ended. */
const SETTLING_MS = 3_000;
const MAX_CONTINUATIONS = 3;

const continuing = new Map<string, Promise<unknown>>();

export interface Receipt extends Summary {
  stepKey: string;
  /** A `pending` result is kept, and checked once the run goes on. */
  verdict: 'accepted' | 'failed' | 'pending';
}

interface Request {
  run: string;
  step: string;
  file?: string;
  text?: string;
  error?: string;
  token?: string;
  actor?: string;
  wait?: boolean;
}

/** The step that a result is for. */
interface Target extends Found {
  history: History;
  key: string;
}

/** Only the run can judge a result, since schemas and checks are its code. So it is recorded, and the verdict awaited. */
export async function handIn(request: Request, context: Context): Promise<Receipt> {
  const { store } = context;
  const found = await findRun(store, request.run);
  const { journal, run } = found;
  await refuseOwnSteps(run, store);
  const history = journal.history(run);
  const { key } = findHostStep(found, history, request.step);
  const answer = new Secrets(store.env).mask(answerOf(request, found, history.step(key), store.cwd));
  const json = toJsonText(answer, 'result', { exact: true });
  const decision = sign({ choice: request.error === undefined ? 'done' : 'fail' }, request, store);
  decision.value = digest(`${decision.choice} ${answer.trim()}`);

  const target = { ...found, history, key };
  let hash: string | undefined;
  while (!(hash = await journal.database.transaction(() => record(target, request.token, decision, json)))) {
    const isOtherJudged = await untilJudged(target, history.step(key).wait!.hash, context);
    if (!isOtherJudged) throw conflict(found, history.step(key));
  }
  const failuresBefore = history.step(key).failures?.length ?? 0;
  const isJudged = await untilJudged(target, hash, context);

  const { result, failures = [], wait } = history.step(key);
  const isOwn = wait?.hash === hash;
  const refusal = isOwn ? result?.error : (failures[failuresBefore] ?? failures.at(-1));
  if (refusal && decision.choice === 'done') {
    throw new CairnError(refusal.code, refusal.message, {
      details: refusal.details,
      hint: result ? refusal.hint : `Mend that, and hand it in again with \`cairn result ${run.id} ${key} FILE\`.`,
    });
  }
  const summary = summaryOf(await untilReleased(found, request.wait ? Infinity : SETTLING_MS, context.signal));
  const verdict = refusal ? 'failed' : isJudged && result && isOwn ? 'accepted' : 'pending';
  return { stepKey: key, verdict, ...summary };
}

/** Inside a transaction. Gives the hash of the offer that this answers, or nothing while another answer is being judged. */
function record(target: Target, token: string | undefined, decision: Decision, json: string | undefined) {
  const { journal, run, history, key } = target;
  journal.catchUp(run, history);
  const step = history.step(key);
  if (token !== undefined && step.claim?.id !== digest(token)) staleClaim(target);
  const { wait } = step;
  if (wait?.kind === 'host' && wait.decision?.value === decision.value) return wait.hash;
  if (isUnchecked(step)) return undefined;
  refuseClosed(target, history, step);
  journal.append(run, { type: 'wait.settled', key, hash: wait!.hash, decision }, json);
  // Whoever gives up lets go, so that a retry can be dispatched.
  if (decision.choice === 'fail' && step.claim)
    journal.append(run, { type: 'step.claimed', key, claim: { ...step.claim, until: 0 } });
  journal.keepSummary(run, undefined);
  return wait!.hash;
}

/** Whether the run has judged the answer to this offer. It is given up once the run has gone on a few times without. */
async function untilJudged(target: Target, hash: string, context: Context): Promise<boolean> {
  const { journal, run, history, key } = target;
  for (let continuations = 0; ; await pause(POLL_MS)) {
    context.signal?.throwIfAborted();
    const isOwned = journal.run(run.id)?.owner;
    journal.catchUp(run, history);
    const { result, wait } = history.step(key);
    if (result || wait?.hash !== hash) return true;
    if (isOwned) continue;
    if (++continuations > MAX_CONTINUATIONS) return false;
    await continueOnce(target, context);
  }
}

/** Results that reach one server together would each start a process, of which only one could have the run. */
function continueOnce({ journal, run }: Found, context: Context): Promise<unknown> {
  const name = journal.dirOf(run);
  if (!continuing.has(name))
    continuing.set(
      name,
      continueRun(run.id, context).finally(() => continuing.delete(name)),
    );
  return continuing.get(name)!;
}

/** A label may stand on finished steps too, as in a loop. It means the open one, or else the last. */
function findHostStep({ run }: Found, history: History, reference: string): StepRecord {
  const open = [...history.waiting].filter(({ info, wait }) => wait!.kind === 'host' && info.label === reference);
  const step = findStep(run, history, reference, open.length > 0 ? open : undefined);
  if (step.wait?.kind === 'host') return step;
  throw new CairnError('NO_WAIT', `Step "${step.info.label}" was not offered to a host.`, {
    hint: `\`cairn dispatch ${run.id} --peek\` lists those that are.`,
  });
}

function answerOf({ file, text, error, token }: Request, found: Found, { claim }: StepRecord, cwd: string): string {
  const refuse = (message: string) => badUsage(message, 'Give a file, `--text TEXT` or `--error WHY`.');
  if ([file, text, error].filter((given) => given !== undefined).length > 1)
    throw refuse('There is more than one answer.');
  const path =
    file === undefined
      ? claim && resultPath(found, token ? { ...claim, id: digest(token) } : claim)
      : resolve(cwd, file);
  const answer = text ?? error ?? (path && readText(path));
  if (!answer?.trim()) throw refuse('The answer is empty.');
  return withUnixNewlines(answer).trimEnd();
}

/** A run that has failed elsewhere still takes a result: the work is done, and a resume will use it. */
function refuseClosed(found: Found, history: History, step: StepRecord): void {
  if (step.result && step.wait?.decision) throw conflict(found, step);
  const isOpen = history.waiting.has(step) || ['running', 'failed', 'interrupted'].includes(history.status);
  if (isOpen && !step.result && step.wait?.kind === 'host') return;
  throw new CairnError('WAIT_CLOSED', `Run ${found.run.id} no longer asks for "${step.info.label}".`, {
    hint: `See \`cairn status ${found.run.id}\`.`,
  });
}

function conflict({ run }: Found, { key, info }: StepRecord): CairnError {
  return new CairnError('RESULT_CONFLICT', `"${info.label}" already has another result. Nothing was recorded.`, {
    hint: `To have it done anew: \`cairn resume ${run.id} --redo ${key}\`.`,
  });
}
