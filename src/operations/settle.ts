import { userInfo } from 'node:os';
import { CairnError, hasCode } from '../core/errors.ts';
import type { Decision, Wait } from '../core/events.ts';
import type { History, StepRecord } from '../core/history.ts';
import type { Json } from '../core/json.ts';
import { canonical } from '../core/key.ts';
import type { Summary } from '../core/summary.ts';
import { Branch } from '../engine/branch.ts';
import type { Run } from '../journal/journal.ts';
import { Secrets } from '../process/secrets.ts';
import type { Context } from './context.ts';
import { untilReleased } from './control.ts';
import { findRun, findStep, type Found, summaryOf } from './find.ts';
import { drive } from './running.ts';

export interface Settlement {
  run: string;
  /** Without it, the run's one open wait of these kinds. */
  step?: string;
  kinds: readonly string[];
  /** The hash of what the person saw. */
  hash?: string;
  actor?: string;
  note?: string;
  /** Continue the run here and now. Otherwise it continues in the background, unless `continue` is false. */
  wait?: boolean;
  continue?: boolean;
  decide(wait: Wait): Promise<Pick<Decision, 'choice' | 'value'>> | Pick<Decision, 'choice' | 'value'>;
}

/** Records a decision on a wait, and sees to it that the run acts on it. */
export async function settle(settlement: Settlement, context: Context): Promise<Summary> {
  const found = await findRun(context.store, settlement.run);
  await refuseOwnSteps(found.run, context);
  await record(found, settlement, context);

  const { id } = found.run;
  const canContinue = context.workflows?.has(id) || found.journal.history(found.run).options.file !== undefined;
  const now = await findRun(context.store, id);
  const isPaused = ['waiting', 'interrupted'].includes(summaryOf(now).status);
  if (settlement.continue !== false && isPaused && canContinue) {
    try {
      return await drive({ id, options: {}, unattended: true }, !settlement.wait, context);
    } catch (error) {
      // Someone else has just taken the run up, and will see the decision.
      if (!hasCode(error, 'RUN_ACTIVE')) throw error;
    }
  }
  return summaryOf(await untilReleased(now, settlement.wait ? Infinity : 0, context.signal));
}

/** The value as a wait's schema gives it back. */
export async function checkValue({ schema, label }: Wait, value: unknown): Promise<Json | undefined> {
  if (schema === null) return value as Json;
  const { validate } = await import('../core/schema/validate.ts');
  const checked = await validate(schema as {}, value ?? Object(schema).default);
  if ('value' in checked) return checked.value as Json;
  throw new CairnError('INVALID_DECISION', `That value does not fit "${label}": ${checked.problems.join('; ')}`, {
    hint: `It must fit the schema ${JSON.stringify(schema)}.`,
  });
}

async function record({ journal, run }: Found, settlement: Settlement, { store }: Context): Promise<void> {
  const history = journal.history(run);
  const { key, wait } = pick(run, history, settlement);
  const { hash } = wait!;
  const secrets = new Secrets(store.env);
  const { actor = store.env.USER ?? userInfo().username, note } = settlement;
  const { choice, value } = await settlement.decide(wait!);
  const decision: Decision = { choice, ...secrets.maskData({ value, actor, note }) };

  await journal.database.transaction(() => {
    for (const event of journal.events(run, history.lastSeq)) history.apply(event);
    const step = history.step(key);
    if (step.wait?.hash !== (settlement.hash ?? hash) || step.wait.hash !== hash) throw stale(run, wait!);
    const earlier = step.wait.decision;
    if (earlier && canonical([earlier.choice, earlier.value]) === canonical([decision.choice, decision.value])) return;
    if (earlier) {
      throw new CairnError('DECISION_CONFLICT', `${earlier.actor} has already settled "${wait!.label}" another way.`, {
        hint: `See \`cairn show ${run.id} ${key}\`.`,
      });
    }
    if (!history.waiting.has(step) || Date.now() >= (step.wait.until ?? Infinity)) {
      throw new CairnError('WAIT_CLOSED', `"${wait!.label}" is no longer open.`, {
        hint: `See \`cairn status ${run.id}\`.`,
      });
    }
    journal.append(run, { type: 'wait.settled', key, hash, decision });
    journal.keepSummary(run, undefined);
  });
}

function pick(run: Run, history: History, { step, kinds, hash }: Settlement): StepRecord {
  const fits = ({ wait }: StepRecord) => wait !== undefined && kinds.includes(wait.kind);
  const open = [...history.waiting].filter(fits);
  // Falling back on those that are settled lets the same decision be given twice.
  const settled = [...history.steps.values()].filter((each) => fits(each) && each.wait!.decision && !each.voided);
  const byHash = [...open, ...settled].find(({ wait }) => wait!.hash === hash);
  const isNamed = ({ key, info }: StepRecord) => step === undefined || info.label === step || key.startsWith(step);
  const candidates =
    byHash && isNamed(byHash)
      ? [byHash]
      : open.some(isNamed)
        ? open.filter(isNamed)
        : settled.filter(isNamed).slice(-1);
  if (candidates.length === 1) return candidates[0]!;
  if (candidates.length > 1) {
    const listed = candidates
      .slice(0, 10)
      .map(({ key, wait }) => `\n  ${key}  ${wait!.label}`)
      .join('');
    throw new CairnError('AMBIGUOUS_STEP', `Run ${run.id} has ${candidates.length} such waits:${listed}`, {
      hint: 'Name one with `--step KEY`.',
    });
  }
  const subject = step === undefined ? `Run ${run.id}` : `Step "${findStep(run, history, step).info.label}"`;
  throw new CairnError('NO_WAIT', `${subject} has no open wait of the kind ${kinds.join(' or ')}.`, {
    hint: `\`cairn status ${run.id}\` shows what it waits for.`,
  });
}

function stale(run: Run, { label }: Wait): CairnError {
  return new CairnError('STALE_DECISION', `"${label}" no longer shows what you decided on.`, {
    hint: `Look again with \`cairn status ${run.id}\`.`,
  });
}

/** A wait is there so that someone outside the run has a say. */
async function refuseOwnSteps({ id, owner }: Run, { store: { env } }: Context): Promise<void> {
  const isBelowOwner = async () =>
    owner?.dedicated && (await import('../process/ancestry.ts')).ancestorPids().includes(owner.pid);
  if (!Branch.isInRun && !env.CAIRN_STEP && env.CAIRN_RUN !== id && !(await isBelowOwner())) return;
  throw new CairnError('NOT_ALLOWED', 'A step cannot settle a wait.', {
    hint: 'Ask the person who runs the workflow to give this command.',
  });
}
