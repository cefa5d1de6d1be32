import { userInfo } from 'node:os';
import { CairnError, hasCode } from '../core/errors.ts';
import type { Decision, Wait } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import type { Json } from '../core/json.ts';
import { canonical } from '../core/key.ts';
import type { Summary } from '../core/summary.ts';
import type { Run } from '../journal/journal.ts';
import { Secrets } from '../process/secrets.ts';
import { changedFiles } from '../workspace/fingerprints.ts';
import { checkValue } from './answers.ts';
import type { Context, Store } from './context.ts';
import { continueRun, type Continuation, untilAskedAgain } from './continue.ts';
import { findRun, findStep, type Found } from './find.ts';
import { refuseOwnSteps } from './own-steps.ts';

export type Verdict = Pick<Decision, 'choice' | 'value'>;
type Signature = Partial<Pick<Decision, 'actor' | 'note' | 'via'>>;

export interface Settlement extends Continuation, Signature {
  run: string;
  /** Without it, the run's one open wait of these kinds. */
  step?: string;
  /** Every open wait of these kinds. */
  all?: boolean;
  kinds: readonly string[];
  /** The hash of what the person saw. */
  hash?: string;
  decide(wait: Wait): Promise<Verdict> | Verdict;
}

/** A decision on exactly this wait of this step. */
export interface Ruling {
  key: string;
  wait: Wait;
  decision: Decision;
}

/** Records a decision, and sees to it that the run acts on it. */
export async function settle(settlement: Settlement, context: Context): Promise<Summary> {
  const { store } = context;
  const found = await findRun(store, settlement.run);
  await refuseOwnSteps(found.run, store);
  const history = found.journal.history(found.run);
  const rulings: Ruling[] = [];
  for (const { key, wait } of pick(found.run, history, settlement)) {
    if (wait!.hash !== (settlement.hash ?? wait!.hash)) throw stale(found.run, wait!);
    rulings.push({ key, wait: wait!, decision: sign(await settlement.decide(wait!), settlement, store) });
  }
  try {
    await recordRulings(found, history, rulings, store);
  } catch (error) {
    if (hasCode(error, 'STALE_DECISION') && settlement.continue !== false)
      await untilAskedAgain(found, rulings, context);
    throw error;
  }
  return continueRun(found.run.id, context, settlement);
}

export async function sendSignal(
  reference: string,
  topic: string,
  payload: unknown,
  options: Continuation & Signature,
  context: Context,
) {
  const { journal, run } = await findRun(context.store, reference);
  await refuseOwnSteps(run, context.store);
  const history = journal.history(run);
  const listener = [...history.waiting].find(({ wait }) => wait!.topic === topic)?.wait;
  const value = listener ? await checkValue(listener, payload) : (payload as Json);
  await journal.database.transaction(() => {
    journal.catchUp(run, history);
    if (history.status === 'succeeded' || history.status === 'cancelled') {
      throw new CairnError(
        'NO_WAIT',
        `Run ${run.id} has ${history.status === 'cancelled' ? 'been cancelled' : 'succeeded'}, and waits for no signal.`,
        { hint: '`cairn status` lists the runs.' },
      );
    }
    journal.append(run, { type: 'signal.sent', topic, decision: sign({ value }, options, context.store) });
    journal.keepSummary(run, undefined);
  });
  return continueRun(run.id, context, {
    ...options,
    continue: options.continue !== false && history.status !== 'interrupted',
  });
}

export function sign({ choice, value }: Verdict, { actor, note, via }: Signature, { env }: Store): Decision {
  const personal = new Secrets(env).maskData({ value, note, actor: actor ?? env.USER ?? userInfo().username });
  return { choice, ...personal, at: new Date().toISOString(), via };
}

/** All or none. `history` is brought up to date, and whoever commits first has decided. */
export function recordRulings(
  { journal, run }: Found,
  history: History,
  rulings: Ruling[],
  { root }: Store,
): Promise<void> {
  return journal.database.transaction(() => {
    journal.catchUp(run, history);
    for (const { key, wait, decision } of rulings) {
      const step = history.step(key);
      if (step.wait?.hash !== wait.hash) throw stale(run, wait);
      const earlier = step.wait.decision;
      if (earlier && canonical([earlier.choice, earlier.value]) === canonical([decision.choice, decision.value]))
        continue;
      if (earlier) {
        throw new CairnError('DECISION_CONFLICT', `${earlier.actor} has already settled "${wait.label}" another way.`, {
          hint: `See \`cairn show ${run.id} ${key}\`.`,
        });
      }
      if (!history.waiting.has(step) || Date.now() >= (wait.until ?? Infinity)) {
        throw new CairnError('WAIT_CLOSED', `"${wait.label}" is no longer open.`, {
          hint: `See \`cairn wait ${run.id}\`.`,
        });
      }
      const changed = changedFiles(root, wait.files ?? {});
      if (changed.length > 0) throw stale(run, wait, `${changed.join(', ')} changed`);
      journal.append(run, { type: 'wait.settled', key, hash: wait.hash, decision });
      journal.keepSummary(run, undefined);
    }
  });
}

function pick(run: Run, history: History, { step, all, kinds, hash }: Settlement): StepRecord[] {
  const isNamed = ({ key, info, wait }: StepRecord) =>
    step === undefined || [key, info.label, wait!.label].includes(step) || (step.length >= 6 && key.startsWith(step));
  const fits = (each: StepRecord) => each.wait !== undefined && kinds.includes(each.wait.kind) && isNamed(each);
  const open = [...history.waiting].filter(fits);
  // Falling back on those that are settled lets the same decision be given twice.
  const settled = [...history.steps.values()].filter((each) => fits(each) && each.wait!.decision && !each.voided);
  const byHash = [...open, ...settled].filter(({ wait }) => wait!.hash === hash);
  const exact = open.filter(({ key }) => key === step);
  const picked = [byHash, exact, open, settled.slice(-1)].find(({ length }) => length > 0) ?? [];
  if (picked.length === 1 || (all && picked.length > 0)) return picked;
  if (picked.length > 1) {
    const listed = picked.slice(0, 10).map(({ key, wait }) => `\n  ${key}  ${wait!.label}`);
    throw new CairnError('AMBIGUOUS_STEP', `Run ${run.id} has ${picked.length} such waits:${listed.join('')}`, {
      hint: 'Name one with `--step KEY`.',
    });
  }
  const subject = step === undefined ? `Run ${run.id}` : `Step "${findStep(run, history, step).info.label}"`;
  throw new CairnError('NO_WAIT', `${subject} has no open ${kinds[0]}.`, {
    hint: `\`cairn status ${run.id}\` shows what it waits for.`,
  });
}

function stale(run: Run, { label }: Wait, what = 'it changed'): CairnError {
  return new CairnError(
    'STALE_DECISION',
    `"${label}" no longer shows what you decided on: ${what}. Nothing was recorded.`,
    {
      hint: `Look again with \`cairn status ${run.id}\`.`,
    },
  );
}
