import { dirname, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import { findChild } from '../catalog.ts';
import { isFactory } from '../cool/detect.ts';
import { compile } from './compile.ts';
import { dialectOf } from './dialects.ts';
import { parseDocument } from './document.ts';
import type { Graph, LoadContext, TranslationContext } from './model.ts';
import type { Plan } from './plan.ts';
import type { Locate } from './positions.ts';
import { explain, inFileOrder, isError, type Problem, type Report, reporting } from './problems.ts';

export interface ReadGraph {
  /** `cairn`, or the name of a dialect. */
  format: string;
  problems: Problem[];
  /** Absent if any problem is an error. */
  sound?: { graph: Graph; plan: Plan; locate: Locate; childFiles: Map<string, string> };
}

const MAX_PROBLEMS = 1000;

/** Parses, translates and checks a data file. What is wrong with it is given, and not thrown. */
export async function readGraph(context: LoadContext): Promise<ReadGraph> {
  const { file, files } = context;
  const text = files.read(file);
  try {
    if (isFactory(file, text))
      return await checkGraph(context, 'cool-workflow', (await import('../cool/app.ts')).translateFactory);
    const { data, locate } = parseDocument(file, text);
    if (!isRecord(data))
      throw new CairnError('LOAD_FAILED', 'A workflow is a map with `steps`.', {
        place: locate([]),
        hint: '`cairn init --format yaml` writes one.',
      });
    const dialect = dialectOf(data);
    return await checkGraph(
      context,
      dialect?.name ?? 'cairn',
      dialect?.translate.bind(null, data) ?? (() => data),
      locate,
    );
  } catch (error) {
    if (!(error instanceof CairnError) || error.place === undefined) throw error;
    return { format: 'cairn', problems: [{ severity: 'error', place: error.place, message: explain(error) }] };
  }
}

/** Checks the graph that `make` gives, whatever it is made from. */
export async function checkGraph(
  context: LoadContext,
  format: string,
  make: (context: TranslationContext) => object | Promise<object>,
  locate: Locate = () => `${context.file}:1:1`,
): Promise<ReadGraph> {
  const problems: Problem[] = [];
  const counts = { error: 0, warning: 0 };
  const report: Report = (path, message, pointer = {}) => {
    const { severity = 'error' } = pointer;
    if (++counts[severity] <= MAX_PROBLEMS)
      problems.push({ severity, place: pointer.place ?? locate(path, pointer), message });
  };
  const graph = (await make({ ...context, report })) as Graph;
  if (problems.some(isError)) return { format, problems: inFileOrder(problems) };

  const plan = compile(graph, { ...context, report }, locate);
  const childFiles = new Map<string, string>();
  for (const [reference, path] of plan.children) {
    const child = reporting(report, path, () => childFile(reference, context));
    if (child) childFiles.set(reference, child);
  }
  return {
    format,
    problems: inFileOrder(problems),
    sound: counts.error > 0 ? undefined : { graph, plan, locate, childFiles },
  };
}

function childFile(reference: string, { file, files, project }: LoadContext): string {
  const path = resolve(dirname(file), reference);
  return files.has(path) ? path : findChild(reference, file, project);
}
