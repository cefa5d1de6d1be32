import { groupBy } from '../../core/group-by.ts';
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
  const paragraphs = groupBy(entries, (entry) =>
    folds && isRoutine(entry) ? JSON.stringify([entry.by, entry.role, entry.reason, entry.sandbox]) : entry,
  );
  const outcomes = groupBy(entries, ({ outcome }) => outcome);
  const tally = Array.from(outcomes, ([outcome, { length }]) => `${length} ${outcome}`).join(', ') || 'no entries';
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
  const held = groupBy(
    Object.entries(limits),
    ([, { enforced, by }]) => `${enforced ? 'enforced by' : 'NOT enforced:'} ${by}`,
  );
  const lines = Array.from(held, ([how, alike]) => `- ${alike.map(([name]) => name).join(', ')} ${how}`);
  return [`sandbox: ${profile}`, ...lines];
}
