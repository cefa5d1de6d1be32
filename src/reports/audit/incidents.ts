import type { Decision } from '../../core/events.ts';
import type { StepRecord } from '../../core/history.ts';
import { excerpt, textOrJson } from '../../core/text.ts';
import type { RunRecord } from '../record.ts';
import { currentSteps } from '../step-view.ts';
import { type AuditEntry, entryOf, type Facts } from './entry.ts';

/** The denials, refused answers and decisions of all passes: no resume wipes one out. */
export function incidentsOf({ incidents, history }: RunRecord): AuditEntry[] {
  const current = new Set(currentSteps(history));
  const settled = incidents.flatMap(({ event, step }) => {
    const facts = factsOf(event, step);
    const now = history.step(step.key);
    const superseded = !current.has(now) || now.bornPass !== step.bornPass || now.wait?.hash !== step.wait?.hash;
    return facts ? entryOf(step, { ...facts, superseded }, event.at) : [];
  });
  // A signal names no step, so only the history knows which one it settled.
  const signalled = [...current].filter(({ wait }) => wait?.topic !== undefined && wait.decision);
  return settled.concat(
    signalled.map((step) => entryOf(step, decided(step, step.wait!.decision!), Date.parse(step.wait!.decision!.at))),
  );
}

function factsOf(event: RunRecord['incidents'][number]['event'], step: StepRecord): Facts | undefined {
  if (event.type === 'wait.settled') {
    // What a host hands in is an answer, and no person's decision.
    const holds = step.wait?.decision === event.decision && step.wait.topic === undefined && step.wait.kind !== 'host';
    return holds ? decided(step, event.decision) : undefined;
  }
  if (event.type === 'attempt.noted') {
    // A role's denial is noted too, and is told by the failure that follows it.
    if (step.info.kind === 'denial') return undefined;
    const { tool, input } = event.denied!;
    const by = step.sandbox ? `the sandbox ${step.sandbox.profile}` : "the agent's own permissions";
    return { policy: 'sandbox', outcome: 'denied', source: 'machine', by, reason: `${tool} ${input ?? ''}`.trim() };
  }
  const error = 'error' in event ? event.error : undefined;
  if (error?.code === 'DENIED') return { policy: 'role', outcome: 'denied', source: 'machine', reason: error.message };
  if (error?.code !== 'CHECK_FAILED') return undefined;
  return { policy: 'evidence', outcome: 'refused', source: 'machine', reason: error.message };
}

function decided({ wait }: StepRecord, { choice, value, actor, note, via }: Decision): Facts {
  const { kind, label, hash, files = {} } = wait!;
  const answer = choice ?? textOrJson(value ?? null);
  const verbs: Record<string, string> = { approve: 'Approved', reject: 'Rejected' };
  const what =
    kind === 'question' || !Object.hasOwn(verbs, answer) ? `Answered ${excerpt(answer, 200)} to` : verbs[answer];
  const isFlag = via?.startsWith('--');
  return {
    label,
    policy: 'decision',
    outcome: what === verbs.reject ? 'refused' : 'accepted',
    source: isFlag ? 'flag' : 'person',
    by: actor,
    reason: `${what} this ${kind} (${hash})${isFlag ? `, unseen, through ${via}` : ''}${note ? `: ${note}` : '.'}`,
    hashes: files,
  };
}
