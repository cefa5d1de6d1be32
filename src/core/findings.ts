import type { ErrorData } from './errors.ts';
import type { StepRecord } from './history.ts';
import type { Json } from './json.ts';

/**
 * The stored results of the steps that patterns record, by the step's `kind`. Add to these shapes, and change none
 * without a migration. Every `step` in them is a step's key.
 *
 * Three things are held apart. What an agent claimed is the result of its `agent` step. What a machine checked is a
 * `findings` or `artifacts` step, and each answer that it sent back is a failed attempt of the agent step, with the code
 * `CHECK_FAILED`. What others made of it is a `verdict`, `judgement` or `selection` step.
 *
 * The acting role is `StepInfo.role`. What a role was refused is a step that failed with the code `DENIED`, whose
 * `details` name the `role` and the `policy`, and whose record has it under `denied`.
 */
export interface Records {
  findings: Findings & { step: string };
  artifacts: { step?: string; artifacts: Artifact[] };
  verdict: Verdict;
  judgement: Judgement;
  candidates: { candidates: Candidate[]; criteria: Criteria; missing: Missing[] };
  /** `among` is the `candidates` step. */
  selection: Selection & { among: string };
  /** The end of a `mapReduce`, `debate`, `refine` or `untilDry`. `outcome` is a sentence for people. */
  join: { pattern: string; outcome: string; missing: Missing[] };
}

export const SEVERITIES = ['P0', 'P1', 'P2', 'P3', 'none'] as const;
export const CLASSIFICATIONS = ['real', 'conditional', 'non-issue', 'unknown'] as const;

export type Severity = (typeof SEVERITIES)[number];
export type Classification = (typeof CLASSIFICATIONS)[number];

/** One of three: a `path` with its `line` and `quote`, a `command` with a `quote` of its output, or a `url`. */
export interface Citation {
  /** Relative to the workspace, with `/`. */
  path?: string;
  line?: number;
  quote?: string;
  command?: string;
  url?: string;
}

export interface Evidence extends Citation {
  /**
   * `checked`: the file is there, and the quote stands at `line`. `recorded`: the quote is in the output of the command
   * `step`. `unchecked`: nothing has looked at it, as with every URL. `simulated`: a mock made it up.
   */
  status: 'checked' | 'recorded' | 'unchecked' | 'simulated';
  /** The SHA-256 of the file when it was checked. */
  hash?: string;
  /** The line that the agent gave, if the quote stands near it and not at it. */
  citedLine?: number;
  step?: string;
  exitCode?: number;
  /** Why it is unchecked, if it is no URL. */
  note?: string;
}

export interface Finding {
  /** Unique in its list. */
  id: string;
  severity: Severity;
  title: string;
  detail?: string;
  /** The agent's own word, until `classifyFindings` gives it that of the voters. */
  classification?: Classification;
  evidence: Evidence[];
  /** Each agent step that claimed it, with the id that it had there. A pair identifies a claim within the run. */
  claimedBy: { step: string; id: string }[];
  /** Set by `classifyFindings`. */
  verdict?: Verdict['verdict'];
}

export interface Findings {
  summary: string;
  findings: Finding[];
  /** For the summary itself. */
  evidence: Evidence[];
}

export interface Artifact {
  /** Relative to the workspace, with `/`. */
  path: string;
  /** The SHA-256 of the file when it was accepted. A simulated artifact has none. */
  hash: string | null;
  status: 'checked' | 'simulated';
  /** What it passed, such as `exists`, `not empty`, `headings` and `schema`. */
  checks: string[];
}

/** A member of a team that gave no result. It counts for neither side. */
export interface Missing {
  name: string;
  step?: string;
  error: Pick<ErrorData, 'code' | 'message'>;
}

export interface Vote {
  voter: string;
  step: string;
  vote: 'upheld' | 'refuted' | 'unsure';
  reason: string;
}

export interface Verdict<Claim = Json> {
  /** As it was given. A `Finding` is known by its `claimedBy`. */
  claim: Claim;
  verdict: 'upheld' | 'refuted' | 'undecided';
  votes: Vote[];
  missing: Missing[];
  /** How many votes one side needs. */
  quorum: number;
}

/** By name. */
export type Criteria = Record<string, { description: string; weight: number }>;

export interface Score {
  /** A judge's name, or the actor of `cairn candidate score`, which has no `step`. */
  judge: string;
  step?: string;
  /** From 0 to 10 for each criterion, and their weighted mean. */
  scores: Record<string, number>;
  total: number;
  rationale: string;
}

export interface Judgement {
  /** The name of what was judged. */
  subject: string;
  verdict: 'pass' | 'fail' | 'undecided';
  /** The aggregate of the judges' totals, or `null` below quorum. */
  score: number | null;
  aggregate: 'median' | 'mean' | 'min';
  threshold: number;
  quorum: number;
  criteria: Criteria;
  votes: Score[];
  missing: Missing[];
}

export interface Candidate<Value = Json> {
  name: string;
  /** The last step of its making. */
  step?: string;
  value: Value;
  /** If it was made in a worktree. */
  change?: { commit: string; base: string; ref: string | null; files: string[] };
  /** Why it failed its check, and so cannot be selected. */
  disqualified?: string;
}

export interface Selection {
  verdict: 'selected' | 'undecided';
  /** The name of the candidate. */
  winner: string | null;
  reason: string;
  /** `judges`, or the actor of `cairn candidate select`. */
  by: string;
  /** The best first. */
  ranking: { name: string; score: number | null; votes: Score[] }[];
  /** The candidates that failed, and the judges that did. */
  missing: Missing[];
}

/** The good results of one kind that the latest pass asked for, in the order in which they were first recorded. */
export function recordsOf<Kind extends keyof Records>(
  kind: Kind,
  history: { pass: number; steps: Map<string, StepRecord> },
  valueAt: (seq: number) => string | undefined,
): { step: StepRecord; value: Records[Kind] }[] {
  return [...history.steps.values()]
    .filter(({ info, seenPass, result }) => info.kind === kind && seenPass === history.pass && result && !result.error)
    .map((step) => ({ step, value: JSON.parse(valueAt(step.result!.seq)!) }));
}
