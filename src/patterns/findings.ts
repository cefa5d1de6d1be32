import { hasCode } from '../core/errors.ts';
import type { Citation, Findings } from '../core/findings.ts';
import type { StepRecord } from '../core/history.ts';
import { toJsonSchema } from '../core/schema/json-schema.ts';
import { paragraphs } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { expect } from '../engine/options.ts';
import type { Task } from '../engine/task.ts';
import { askAgent } from '../steps/agent/agent.ts';
import type { AgentOptions } from '../steps/agent/options.ts';
import { recordCheck } from '../steps/artifacts/record.ts';
import { isolated } from '../steps/worktree/index.ts';
import { checkClaims, type Claims, type EvidenceRule, markClaims } from './claims.ts';
import { groundsOf } from './grounds.ts';
import { expectText } from './options.ts';
import { claimsInFence, FENCE_GUIDE } from './result-fence.ts';
import { EVIDENCE_GUIDE, FINDINGS_SCHEMA, SEVERITY_GUIDE } from './schemas.ts';

export interface FindingsOptions extends Omit<AgentOptions, 'schema'> {
  requiresEvidence?: EvidenceRule;
}

/** How an answer holds its claims. */
interface Form {
  guide: string;
  claimsIn(answer: never): Claims | Promise<Claims>;
  /** For an answer of the mock, if that is not in this form. */
  claimsInMock?(answer: never): Claims;
  requiresQuotes?: boolean;
}

const AS_FINDINGS: Form = {
  guide: paragraphs(SEVERITY_GUIDE, EVIDENCE_GUIDE),
  claimsIn: (answer: Claims) => ({ ...answer, evidence: answer.evidence ?? [] }),
  requiresQuotes: true,
};
const AS_PROPERTY: Form = {
  guide: EVIDENCE_GUIDE,
  claimsIn: (answer: { evidence?: Citation[] }) => ({ summary: '', findings: [], evidence: answer.evidence ?? [] }),
  requiresQuotes: true,
};
const AS_FENCE: Form = {
  guide: FENCE_GUIDE,
  claimsIn: claimsInFence,
  claimsInMock: (answer: string) => ({ summary: answer, findings: [], evidence: [] }),
};

/** An agent call, read-only unless you say otherwise, whose evidence is checked. A bad citation goes back to the agent. */
export async function findings(prompt: string, options: FindingsOptions = {}): Promise<Findings> {
  expect(!('schema' in options), 'schema', 'left out, since findings() has its own', Object(options).schema);
  const asked = { ...options, sandbox: options.sandbox ?? 'readonly', schema: FINDINGS_SCHEMA };
  return (await askChecked(prompt, asked, AS_FINDINGS)).checked;
}

/** @internal A call with its own kind of answer: a text with a `cw:result` block, or a value with `evidence`. */
export function askWithEvidence(prompt: string, options: FindingsOptions & AgentOptions, after?: unknown) {
  if (!options.schema) return askChecked(prompt, options, AS_FENCE, after);
  const { properties } = toJsonSchema(options.schema);
  const hint = 'Give it `evidence: evidenceSchema`, or use findings().';
  expect(
    'evidence' in Object(properties),
    'A schema that must bring evidence',
    'an object that has it',
    properties,
    hint,
  );
  return askChecked(prompt, options, AS_PROPERTY, after);
}

async function askChecked(
  prompt: string,
  { requiresEvidence = false, isolation, ...options }: FindingsOptions & AgentOptions,
  form: Form,
  after?: unknown,
): Promise<{ answer: unknown; checked: Findings; step: string }> {
  expectText('The prompt', prompt);
  const isRule = [true, false, 'checked'].includes(requiresEvidence);
  expect(isRule, 'requiresEvidence', 'true, false or "checked"', requiresEvidence);
  if (isolation)
    return isolated(prompt, options.label, () => askChecked(prompt, { ...options, requiresEvidence }, form));

  const branch = Branch.current('findings()');
  let call!: StepRecord;
  let stored: unknown;
  let accepted: Findings | undefined;
  const check = async (task: Task, answer: unknown, step = task.key) => {
    const rules = { requiresEvidence, requiresQuotes: form.requiresQuotes, step };
    if (!task.info.simulated) accepted = checkClaims(await form.claimsIn(answer as never), groundsOf(task), rules);
  };
  const answer = await askAgent(paragraphs(prompt, form.guide, demandOf(requiresEvidence)), options, {
    after,
    checks: [check],
    onAnswer: (value, record) => ([stored, call] = [value, record]),
  });

  const { step, ...checked } = await recordCheck<Findings>(branch, 'findings', call, async (task) => {
    if (accepted) return accepted;
    if (call.info.simulated) {
      const claims = await (form.claimsInMock ?? form.claimsIn)(stored as never);
      return markClaims(claims, call.key, { status: 'simulated' });
    }
    // The process ended between the answer and this record. Files may have changed since, which is no reason to pay again.
    try {
      await check(task, stored, call.key);
      return accepted!;
    } catch (error) {
      if (!hasCode(error, 'CHECK_FAILED')) throw error;
      const note = 'It was recorded late, and by then the evidence of its answer no longer held.';
      return markClaims(await form.claimsIn(stored as never), call.key, { status: 'unchecked', note });
    }
  });
  return { answer, checked, step };
}

function demandOf(rule: EvidenceRule): string | false {
  return rule && `Your answer must bring evidence${rule === 'checked' ? ', and a URL does not count' : ''}.`;
}
