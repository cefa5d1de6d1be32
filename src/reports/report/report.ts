import type { StoredEvent } from '../../core/events.ts';
import type { History } from '../../core/history.ts';
import { isRecord } from '../../core/json.ts';
import { summarize, type Summary } from '../../core/summary.ts';
import { addUsage, NO_USAGE, type Usage } from '../../core/usage.ts';
import { entriesOf } from '../audit/audit.ts';
import type { AuditEntry } from '../audit/entry.ts';
import { findingsOf, isFinding, type ReviewedFinding } from '../findings.ts';
import type { RunRecord } from '../record.ts';

export interface Report extends Omit<Summary, 'output' | 'groups'> {
  /** As an ISO time. */
  startedAt: string;
  /** The output: its prose, as Markdown, and whatever else it holds beside findings. */
  answer: { text: string | null; data: unknown };
  findings: ReviewedFinding[];
  decisions: AuditEntry[];
  /** How many times a sandbox or a role said no. */
  denials: number;
  /** By agent and model, over all passes. */
  costs: Cost[];
}

interface Cost {
  agent: string;
  model: string | null;
  calls: number;
  usage: Usage;
}

/** The first of these that holds a text is the prose of an output. */
const PROSE_FIELDS = ['answer', 'report', 'markdown', 'text', 'summary'];
const DECISIONS = ['review', 'panel', 'selection', 'join', 'decision', 'landing', 'artifacts'];

export function reportOf(record: RunRecord, output: unknown, ledger: Ledger): Report {
  const { output: _output, groups: _groups, ...summary } = summarize(record.runId, record.history);
  const findings = findingsOf(record);
  const entries = entriesOf(record, ({ info }) => info.kind === 'land');
  // A finding shows its own review, and a selection the scores of its panels.
  const reviews = new Set(findings.map(({ review }) => review?.step));
  const scores = new Set(
    entries.flatMap(({ policy, votes }) => (policy === 'selection' ? votes : [])).map(({ step }) => step),
  );
  const isShown = ({ policy, stepKey, votes }: AuditEntry) =>
    reviews.has(stepKey) || (policy === 'panel' && votes.some(({ step }) => scores.has(step)));
  return {
    ...summary,
    startedAt: new Date(record.history.created!.at).toISOString(),
    answer: answerIn(output, findings.length > 0),
    findings,
    decisions: entries.filter((entry) => DECISIONS.includes(entry.policy) && !isShown(entry)),
    denials: entries.filter(({ outcome }) => outcome === 'denied').length,
    costs: ledger.costs(),
  };
}

/** Charges each attempt to the agent that made it, which a step that fell back to another no longer shows. */
export class Ledger {
  readonly #costs = new Map<string, Omit<Cost, 'calls'> & { steps: Set<object> }>();

  readonly note = (event: StoredEvent, history: History): void => {
    if (event.type !== 'attempt.noted' || !event.usage) return;
    const step = history.step(event.key);
    const { agent = 'unknown', model = null } = step;
    const name = `${agent} ${model}`;
    const cost = this.#costs.get(name) ?? { agent, model, usage: NO_USAGE, steps: new Set() };
    cost.usage = addUsage(event.usage, cost.usage);
    cost.steps.add(step);
    this.#costs.set(name, cost);
  };

  costs(): Cost[] {
    return Array.from(this.#costs.values(), ({ steps, ...cost }) => ({ ...cost, calls: steps.size })).sort(
      (a, b) => (b.usage.costUsd ?? 0) - (a.usage.costUsd ?? 0),
    );
  }
}

function answerIn(output: unknown, hasFindings: boolean): Report['answer'] {
  const isListed = (value: unknown) =>
    hasFindings && Array.isArray(value) && value.every((item) => isFinding(item?.claim ?? item));
  if (typeof output === 'string') return { text: output, data: null };
  if (!isRecord(output)) return { text: null, data: isListed(output) ? null : (output ?? null) };
  const prose = PROSE_FIELDS.find((field) => typeof output[field] === 'string');
  const rest = Object.entries(output).filter(([field, value]) => field !== prose && !isListed(value));
  return { text: prose ? (output[prose] as string) : null, data: rest.length > 0 ? Object.fromEntries(rest) : null };
}
