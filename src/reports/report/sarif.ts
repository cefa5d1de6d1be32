import type { Evidence, Severity } from '../../core/findings.ts';
import { digest } from '../../core/key.ts';
import type { ReviewedFinding } from '../findings.ts';
import { sourceOf } from '../wording.ts';
import { warningsOf } from './phrases.ts';
import type { Report } from './report.ts';

const SCHEMA = 'https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json';

/** An agent's ids differ from run to run, and a rule's must not. So the rules are the severities. */
const RULES: Record<Severity, { level: string; text: string }> = {
  P0: { level: 'error', text: 'A critical finding' },
  P1: { level: 'error', text: 'A serious finding' },
  P2: { level: 'warning', text: 'A moderate finding' },
  P3: { level: 'note', text: 'A minor finding' },
  none: { level: 'note', text: 'An observation' },
};

/** SARIF 2.1.0. Dismissed findings are left out, since not every reader honours a suppression. */
export function reportAsSarif(report: Report): string {
  const { runId, workflow, status, simulated, findings } = report;
  const rules = Object.entries(RULES).map(([id, { level, text }]) => ({
    id,
    shortDescription: { text },
    fullDescription: { text: `${text}, which an agent claimed.` },
    help: { text: '`cairn audit RUN` shows who claimed it, and how its evidence was checked.' },
    defaultConfiguration: { level },
  }));
  const run = {
    tool: { driver: { name: 'Cairn', rules } },
    automationDetails: { id: `${workflow}/${runId}` },
    invocations: [
      {
        executionSuccessful: status === 'succeeded' && !simulated,
        toolExecutionNotifications: warningsOf(report).map((text) => ({ level: 'warning', message: message(text) })),
      },
    ],
    results: findings.filter(({ dismissed }) => !dismissed).map((finding) => resultOf(finding, simulated)),
    properties: { status, simulated },
  };
  return `${JSON.stringify({ $schema: SCHEMA, version: '2.1.0', runs: [run] }, null, 2)}\n`;
}

function resultOf(
  { id, severity, title, detail, evidence, classification, review }: ReviewedFinding,
  simulated: boolean,
) {
  const [first, ...others] = evidence.filter(({ path }) => path !== undefined);
  const elsewhere = evidence
    .filter(({ path }) => path === undefined)
    .map((each) => `${sourceOf(each)} (${each.status})`);
  return {
    ruleId: severity,
    level: RULES[severity].level,
    message: message([`${simulated ? 'Simulated: ' : ''}${title}`, detail, ...elsewhere].filter(Boolean).join('\n\n')),
    // Code scanning shows no result that lacks a location, so one that cites no file is about the whole workspace.
    locations: [locationOf(first ?? { path: '.', status: 'unchecked' })],
    relatedLocations: others.map((each, index) => ({ id: index + 1, ...locationOf(each) })),
    partialFingerprints: { 'citation/v1': digest(first ? `${first.path} ${first.quote ?? title}` : title) },
    properties: { id, classification, verdict: review?.verdict ?? 'not reviewed' },
  };
}

function locationOf({ path, line, quote, status }: Evidence) {
  const uri = path!.toWellFormed().split('/').map(encodeURIComponent).join('/');
  const region = line ? { startLine: line, snippet: quote ? { text: quote } : undefined } : undefined;
  return { physicalLocation: { artifactLocation: { uri, uriBaseId: '%SRCROOT%' }, region }, properties: { status } };
}

/** In a message, `[a](b)` makes a link and braces a placeholder. */
function message(text: string): { text: string } {
  return { text: text.replaceAll('](', '] (').replace(/[{}]/g, '$&$&') };
}
