import type { Evidence, Missing } from '../../core/findings.ts';
import type { StepRecord } from '../../core/history.ts';
import type { Enforcement } from '../../core/sandbox.ts';

/** The rules under which something is accepted or denied. */
export const POLICIES = [
  'answer',
  'command',
  'evidence',
  'artifacts',
  'review',
  'panel',
  'selection',
  'join',
  'decision',
  'landing',
  'sandbox',
  'role',
] as const;

export interface AuditEntry {
  stepKey: string;
  label: string;
  /** As an ISO time. */
  at: string;
  policy: (typeof POLICIES)[number];
  /** An agent's answer is only `claimed`. Whatever then accepted it has an entry of its own. A join is `concluded`. */
  outcome: 'claimed' | 'concluded' | 'accepted' | 'refused' | 'undecided' | 'failed' | 'denied';
  /** Whose word it is. A `flag` is one such as `--auto-confirm-all`, which decides with nobody looking. */
  source: 'agent' | 'machine' | 'reviewers' | 'person' | 'flag' | 'board';
  by: string;
  role: string | null;
  reason: string;
  /** The steps whose results it judged or rests on. */
  about: string[];
  evidence: Evidence[];
  /** The SHA-256 of each file that it covers, by path. */
  hashes: Record<string, string | null>;
  votes: { by: string; step?: string; vote: string; reason: string }[];
  missing: Missing[];
  sandbox: Enforcement | null;
  simulated: boolean;
  /** It is about a result that the run has since replaced or dropped. */
  superseded: boolean;
}

export type Facts = Pick<AuditEntry, 'policy' | 'outcome' | 'source' | 'reason'> & Partial<AuditEntry>;

export function entryOf(
  step: Pick<StepRecord, 'key' | 'info'> & Partial<StepRecord>,
  facts: Facts,
  at = step.result!.at,
): AuditEntry {
  const { key, info, agent, model, sandbox } = step;
  return {
    stepKey: key,
    label: info.label,
    at: new Date(at).toISOString(),
    by: facts.source === 'machine' ? 'Cairn' : model ? `${agent} (${model})` : (agent ?? 'an agent'),
    role: info.role ?? null,
    about: [],
    evidence: [],
    hashes: {},
    votes: [],
    missing: [],
    sandbox: sandbox ?? null,
    simulated: info.simulated === true,
    superseded: false,
    ...facts,
  };
}
