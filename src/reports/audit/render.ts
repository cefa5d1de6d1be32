import type { Enforcement } from '../../core/sandbox.ts';
import { excerpt, plural } from '../../core/text.ts';
import { SIMULATED } from '../narrate.ts';
import { checkOf, sourceOf } from '../wording.ts';
import type { Audit } from './audit.ts';
import type { AuditEntry } from './entry.ts';

const ROUTINE_LISTED = 8;
const LINE_LENGTH = 400;
const MARGIN = ' '.repeat('undecided  '.length);

/** A paragraph for each entry. Where there are many plain answers and commands, those that are alike share one. */
export function auditAsText({ runId, workflow, status, simulated, entries }: Audit): string {
  const isRoutine = ({ policy, outcome }: AuditEntry) =>
    (policy === 'answer' || policy === 'command') && outcome !== 'failed';
  const folds = entries.filter(isRoutine).length > ROUTINE_LISTED;
  const paragraphs = new Map<unknown, AuditEntry[]>();
  const outcomes = new Map<string, number>();
  for (const entry of entries) {
    const { outcome, by, role, reason, sandbox } = entry;
    const name = folds && isRoutine(entry) ? JSON.stringify([by, role, reason, sandbox]) : entry;
    if (!paragraphs.get(name)?.push(entry)) paragraphs.set(name, [entry]);
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  }
  const tally = Array.from(outcomes, ([outcome, count]) => `${count} ${outcome}`).join(', ') || 'no entries';
  return [
    `${workflow} ${status} (run ${runId}): ${tally}${simulated ? `\n${SIMULATED}` : ''}`,
    ...Array.from(paragraphs.values(), (alike) => describe(alike[0]!, alike.length - 1)),
    ...(folds ? [`\`cairn audit ${runId} --step STEP\` shows one step, with all that judged it.`] : []),
  ].join('\n\n');
}

function describe(entry: AuditEntry, others: number): string {
  const { stepKey, label, at, policy, outcome, source, by, role, sandbox } = entry;
  const title = others > 0 ? `${label}, and ${plural(others, 'step')} like it` : `${label} [${stepKey}]`;
  const notes = [entry.simulated && 'simulated', entry.superseded && 'since superseded'].filter(Boolean);
  const lines = [
    `why: ${entry.reason}`,
    `by: ${by} (${source})${role ? `, in the role ${role}` : ''}, under the policy ${policy}, at ${at}`,
    ...entry.evidence.map(
      (each) => `evidence: ${sourceOf(each)} (${checkOf(each)})${each.quote ? `: ${each.quote}` : ''}`,
    ),
    ...Object.entries(entry.hashes).map(([path, hash]) => `covers: ${path} (${hash?.slice(0, 12) ?? 'no hash'})`),
    ...entry.votes.map((vote) => `vote: ${vote.by}, ${vote.vote}: ${vote.reason}`),
    ...entry.missing.map(({ name, error }) => `missing: ${name}: ${error.message}`),
    ...(sandbox
      ? describeSandbox(sandbox)
      : policy === 'answer' || policy === 'command'
        ? ['sandbox: none recorded']
        : []),
  ];
  const head = `${outcome.padEnd(MARGIN.length)}${title}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
  return [head, ...lines.map((line) => MARGIN + excerpt(line, LINE_LENGTH))].join('\n');
}

function describeSandbox({ profile, ...limits }: Enforcement): string[] {
  const held = new Map<string, string[]>();
  for (const [name, { enforced, by }] of Object.entries(limits)) {
    const how = `${enforced ? 'enforced by' : 'NOT enforced:'} ${by}`;
    held.set(how, [...(held.get(how) ?? []), name]);
  }
  return [`sandbox: ${profile}`, ...Array.from(held, ([how, names]) => `- ${names.join(', ')} ${how}`)];
}
