import { dirname, isAbsolute, resolve } from 'node:path';
import { z } from 'zod';
import { CairnError, toErrorData } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { text } from '../graph/fields.ts';
import type { Graph, TranslationContext } from '../graph/model.ts';
import type { Report } from '../graph/problems.ts';
import { keepFitting } from '../graph/shape.ts';
import { compile, requireSource } from './common-js.ts';
import { type CoolWorkflow, inputSchema, translateWorkflow } from './translate.ts';

const manifestSchema = z.looseObject({
  schemaVersion: z.literal(1),
  id: z.string().regex(/^[a-z\d][a-z\d.-]*$/, 'It may have lower-case letters, digits, . and -'),
  title: text,
  version: z.string().regex(/^\d+\.\d+\.\d+(?:[-+].+)?$/, 'It must be a version such as 1.0.0'),
  summary: z.string().optional(),
  inputs: z.array(inputSchema).optional(),
  sandboxProfiles: z.array(text).optional(),
  workflow: z.looseObject({ entrypoint: text.optional(), exportName: text.optional() }),
});

type Manifest = z.output<typeof manifestSchema>;

const task = (id: string, prompt: string, options?: object) => ({ id, prompt, ...options });

/** What a factory is called with. */
const API = {
  workflow: (definition: unknown) => definition,
  defineWorkflowApp: (app: unknown) => app,
  phase: (name: string, tasks: unknown[], options?: object) => ({ name, tasks, ...options }),
  input: (name: string, options?: object) => ({ name, ...options }),
  agent: task,
  artifact: task,
};

/** The `app.json` of an app of coo1white/cool-workflow, or the same with its workflow inline. */
export async function translateApp(data: Record<string, unknown>, context: TranslationContext): Promise<Graph> {
  const { report, files } = context;
  if (keepFitting(manifestSchema, data, report) !== data) return { steps: [] };
  const manifest = data as Manifest;
  const { entrypoint, exportName } = manifest.workflow;
  const reportInWorkflow: Report = (path, ...rest) => report(['workflow', ...path], ...rest);
  if (entrypoint === undefined) return translateWorkflow(manifest.workflow, fromManifest(manifest), reportInWorkflow);

  const file = resolve(dirname(context.file), entrypoint);
  const isOutside = isAbsolute(entrypoint) || entrypoint.split(/[\\/]/).includes('..');
  if (!isOutside && files.has(file)) return translateFactory({ ...context, file }, exportName, fromManifest(manifest));
  report(['workflow', 'entrypoint'], isOutside ? "It must lie in the app's folder." : `There is no file ${file}.`);
  return { steps: [] };
}

/** A module that exports a workflow, an app, or a function that makes one. */
export async function translateFactory(
  context: TranslationContext,
  exportName?: string,
  app: Partial<CoolWorkflow> = {},
): Promise<Graph> {
  const { file, files } = context;
  const report: Report = (_path, message, pointer) => context.report([], message, { ...pointer, place: `${file}:1:1` });
  if (context.checkOnly) {
    compile(file, files);
    report([], 'Only its syntax was checked, since its tasks are made by code. `cairn convert` runs that code.', {
      severity: 'warning',
    });
    return { steps: [{ id: 'unchecked', fail: 'The factory has not been run.' }] };
  }

  const made = await make(context, exportName);
  if (!isRecord(made)) {
    report([], `It exports no workflow, app or factory${exportName ? ` as "${exportName}"` : ''}.`);
    return { steps: [] };
  }
  if (!isRecord(made.workflow)) return translateWorkflow(made, app, report);
  if (keepFitting(manifestSchema, made, report) !== made) return { steps: [] };
  return translateWorkflow(made.workflow, { ...fromManifest(made as Manifest), ...app }, report);
}

async function make({ file, files }: TranslationContext, exportName: string | undefined): Promise<unknown> {
  try {
    const exports = Object(requireSource(file, files));
    const exported = exportName === undefined ? (exports.default ?? exports) : exports[exportName];
    return typeof exported === 'function' ? await exported(API) : exported;
  } catch (error) {
    if (error instanceof CairnError) throw error;
    const { message, place = `${file}:1:1` } = toErrorData(error);
    throw new CairnError('LOAD_FAILED', `The factory failed: ${message}`, { place, cause: error });
  }
}

function fromManifest({ id, title, summary, version, inputs, sandboxProfiles }: Manifest): Partial<CoolWorkflow> {
  const given = Object.entries({ id, title, summary, version, inputs, sandboxProfiles });
  return Object.fromEntries(given.filter(([, value]) => value?.length));
}
