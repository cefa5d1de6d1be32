import { CLASSIFICATIONS, SEVERITIES } from '../core/findings.ts';

export const WORDS = { type: 'string', pattern: '\\S' } as const;

/** For a property `evidence` in a schema of your own. */
export const evidenceSchema = {
  type: 'array',
  maxItems: 100,
  items: {
    type: 'object',
    additionalProperties: false,
    properties: {
      path: { type: 'string' },
      line: { type: 'integer', minimum: 1 },
      quote: { type: 'string' },
      command: { type: 'string' },
      url: { type: 'string' },
    },
  },
} as const;

export const FINDINGS_SCHEMA = {
  type: 'object',
  required: ['summary', 'findings'],
  properties: {
    summary: { type: 'string' },
    findings: {
      type: 'array',
      maxItems: 1000,
      items: {
        type: 'object',
        required: ['id', 'severity', 'title', 'evidence'],
        properties: {
          id: WORDS,
          severity: { type: 'string', enum: SEVERITIES },
          title: WORDS,
          detail: { type: 'string' },
          classification: { type: 'string', enum: CLASSIFICATIONS },
          evidence: evidenceSchema,
        },
      },
    },
    evidence: evidenceSchema,
  },
} as const;

export const SEVERITY_GUIDE =
  'Severity: P0 is harm now (a breach, lost data, an outage), P1 a serious fault that will be met, P2 a real fault of limited ' +
  'reach, P3 a minor one, and none a remark. A P0, P1 or P2 finding needs evidence. No findings at all is a good answer if it is true.';

export const EVIDENCE_GUIDE =
  'A program checks each piece of evidence, which is one of these:\n' +
  '- {"path", "line", "quote"}: a file by its path in the workspace, and a line or a few copied exactly from there.\n' +
  '- {"command", "quote"}: a command whose output the task shows you, and a part of that output. Your own commands do not count.\n' +
  '- {"url"}: a page. It is reported as unchecked.';
