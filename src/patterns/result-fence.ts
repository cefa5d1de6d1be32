import { toErrorData } from '../core/errors.ts';
import { type Citation, type Findings, SEVERITIES } from '../core/findings.ts';
import { isRecord } from '../core/json.ts';
import { textOrJson } from '../core/text.ts';
import type { Grounds } from './citations.ts';
import { checkClaims, type Claims, refusal, type Rules } from './claims.ts';
import { EVIDENCE_GUIDE, FINDINGS_SCHEMA, SEVERITY_GUIDE } from './schemas.ts';

// JSON has no line break inside a string, so a line of backticks can only be the end.
const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*cw:result[ \t]*\r?$([^]*?)(?:^[ \t]*\1|(?![^]))/im;

export const FENCE_GUIDE = `End your answer with a code block tagged cw:result that holds this JSON:
{"summary": "...", "findings": [{"id": "F1", "severity": "P2", "title": "...", "evidence": [...]}], "evidence": [...]}

${SEVERITY_GUIDE}

${EVIDENCE_GUIDE}`;

/**
 * Checks the `cw:result` block of a Markdown text against a workspace, and throws `CHECK_FAILED` with all that is wrong.
 * It reads files, so in a workflow it belongs inside a step.
 */
export async function checkResult(text: string, options: Grounds & Rules): Promise<Findings> {
  return checkClaims(await claimsInFence(text), options, options);
}

/** A text with no such block claims nothing. */
export async function claimsInFence(text: string): Promise<Claims> {
  const [, , body] = FENCE.exec(text.replace(/^\uFEFF/, '')) ?? [];
  const given = body === undefined ? {} : parse(body);
  const { validateJson } = await import('../core/schema/validate-json.ts');
  const checked = validateJson(FINDINGS_SCHEMA, {
    summary: given.summary || (/^[ \t]*([^#`\s].*)/m.exec(text)?.[1]!.trim() ?? ''),
    findings: each(given.findings, toFinding),
    evidence: each(given.evidence, toCitation),
  });
  if ('problems' in checked) throw refusal(checked.problems.map((problem) => `In the cw:result block, ${problem}`));
  return checked.value as Claims;
}

function parse(body: string): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(body, (_key, inner) => inner ?? undefined);
  } catch (error) {
    throw refusal([`The cw:result block is no JSON: ${toErrorData(error).message}`]);
  }
  if (isRecord(value)) return value;
  throw refusal(['The cw:result block must hold an object.']);
}

/** What is no list is left for the schema to refuse. */
function each(list: unknown = [], convert: (item: unknown) => unknown): unknown {
  return Array.isArray(list) ? Array.from(list, (item) => convert(item ?? {})) : list;
}

function toFinding(given: unknown): unknown {
  if (!isRecord(given)) return given;
  const { id = '', title = given.summary ?? id, severity, classification, evidence, detail = '' } = given;
  const level = textOrJson(severity || 'none').trim();
  return {
    id: textOrJson(id),
    title: textOrJson(title),
    severity: SEVERITIES.find((known) => known.toLowerCase() === level.toLowerCase()) ?? level,
    evidence: each(evidence, toCitation),
    ...(detail !== '' && { detail }),
    ...(Boolean(classification) && { classification: textOrJson(classification).toLowerCase() }),
  };
}

/** A text is a URL, or `path`, `path:12`, `path:12-20` or `path#L12`. */
function toCitation(given: unknown): Citation | unknown {
  if (typeof given !== 'string') return given;
  const text = given.trim();
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(text)) return { url: text };
  const [, path = text, line] = /^(.+?)(?::|#L)(\d+)(?:[-:]L?\d+)?$/.exec(text) ?? [];
  return line === undefined ? { path } : { path, line: Number(line) };
}
