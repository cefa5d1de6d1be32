import { extname, resolve } from 'node:path';
import { fromJsonText } from '../core/result.ts';
import { hasReturned } from '../core/summary.ts';
import type { Observer } from '../engine/pass.ts';
import type { Audit } from '../reports/audit/audit.ts';
import { POLICIES } from '../reports/audit/entry.ts';
import { type Graph, VIEWS } from '../reports/graph/model.ts';
import type { Report } from '../reports/report/report.ts';
import type { Store } from './context.ts';
import { findRun, findStep, observe, RUN_FIELD, STEP_FIELD } from './find.ts';
import { writeNew } from './new-file.ts';
import { operation } from './operation.ts';

/** Beside the data: its rendering if a `format` was asked for, or else the `file` that it was written to. */
type Rendered<Data> = Data & { text?: string; file?: string };

const REPORT_FORMATS = {
  markdown: async () => (await import('../reports/report/markdown.ts')).reportAsMarkdown,
  html: async () => (await import('../reports/report/html.ts')).reportAsHtml,
  sarif: async () => (await import('../reports/report/sarif.ts')).reportAsSarif,
  json: async () => asJson,
};
const EXTENSIONS: Record<string, keyof typeof REPORT_FORMATS> = {
  '.html': 'html',
  '.htm': 'html',
  '.sarif': 'sarif',
  '.json': 'json',
};

export const graph = operation({
  summary: 'Show which steps of a run followed which.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    view: {
      type: 'string',
      enum: VIEWS,
      description: 'What to show (default: compact, which folds large groups).',
    },
    focus: { type: 'string', description: 'Only this step or group, and what is near it.' },
    depth: {
      type: 'integer',
      minimum: 0,
      description: 'How many steps to go from the focus (2), from each failure (1), or else from the start.',
    },
    format: { type: 'string', enum: ['text', 'mermaid', 'json'], description: 'How to write it.' },
  },
  positional: ['run'],
  required: ['run'],
  async handle({ run, view, focus, depth, format }, { store }): Promise<Rendered<Graph>> {
    const [{ found, record }, { graphOf }, { graphAsMermaid, graphAsText }] = await Promise.all([
      read(store, run),
      import('../reports/graph/views.ts'),
      import('../reports/graph/render.ts'),
    ]);
    const isStep = focus !== undefined && !/^(?:group|finding):/.test(focus);
    const data = graphOf(record, {
      view,
      depth,
      focus: isStep ? findStep(found.run, record.history, focus).key : focus,
    });
    return format
      ? { ...data, text: { text: graphAsText, mermaid: graphAsMermaid, json: asJson }[format](data) }
      : data;
  },
});

export const report = operation({
  summary: 'Write up a run: its answer, findings, decisions, failures and cost.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    format: {
      type: 'string',
      enum: ['markdown', 'html', 'sarif', 'json'],
      description: "How to write it (default: by the output's extension, or else Markdown).",
    },
    output: { type: 'string', description: 'The file to write, which must not exist (default: print it).' },
  },
  positional: ['run'],
  required: ['run'],
  async handle(
    { run, output, format = output === undefined ? undefined : formatOf(output) },
    { store },
  ): Promise<Rendered<Report>> {
    const { Ledger, reportOf } = await import('../reports/report/report.ts');
    const ledger = new Ledger();
    const { found, record } = await read(store, run, ledger.note);
    const answer = hasReturned(record.history.status) ? fromJsonText(found.journal.lastOutput(found.run)) : null;
    const data = reportOf(record, answer ?? null, ledger);
    if (!format) return data;
    const text = (await REPORT_FORMATS[format]())(data);
    if (output === undefined) return { ...data, text };
    const file = resolve(store.cwd, output);
    writeNew(file, text);
    return { ...data, file };
  },
});

export const audit = operation({
  summary: 'Show why each result was accepted, by whom, and what was denied.',
  needs: 'read',
  fields: {
    run: RUN_FIELD,
    step: STEP_FIELD,
    role: { type: 'string', description: 'Only what was done in this role.' },
    policy: {
      type: 'string',
      enum: POLICIES,
      description: 'Only what was settled under this rule.',
    },
    judge: { type: 'string', description: 'Only what this judge, voter or person decided.' },
    denied: { type: 'boolean', description: 'Only what a sandbox or a role denied.' },
    format: { type: 'string', enum: ['text', 'json'], description: 'How to write it.' },
  },
  positional: ['run', 'step'],
  required: ['run'],
  async handle({ run, step, format, ...filter }, { store }): Promise<Rendered<Audit>> {
    const [{ found, record }, { auditOf }, { auditAsText }] = await Promise.all([
      read(store, run),
      import('../reports/audit/audit.ts'),
      import('../reports/audit/render.ts'),
    ]);
    const key = step === undefined ? undefined : findStep(found.run, record.history, step).key;
    const data = auditOf(record, { ...filter, step: key });
    return format ? { ...data, text: { text: auditAsText, json: asJson }[format](data) } : data;
  },
});

async function read(store: Store, reference: string, onEvent?: Observer['onEvent']) {
  const [found, { RunRecord }] = await Promise.all([findRun(store, reference), import('../reports/record.ts')]);
  const record = new RunRecord(found.journal, found.run, onEvent);
  observe(found, record.history);
  return { found, record };
}

function formatOf(file: string): keyof typeof REPORT_FORMATS {
  return EXTENSIONS[extname(file.toLowerCase().replace(/\.sarif\.json$/, '.sarif'))] ?? 'markdown';
}

function asJson(data: object): string {
  return `${JSON.stringify(data, null, 2)}\n`;
}
