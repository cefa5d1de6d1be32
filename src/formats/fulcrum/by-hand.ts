import { join } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { Project } from '../../core/project.ts';
import { formatPath } from '../../core/schema/values.ts';
import type { Workflow } from '../../core/workflow.ts';
import { toWorkflow } from '../graph/load.ts';
import type { Graph } from '../graph/model.ts';
import { checkGraph } from '../graph/read.ts';
import { expression, literal } from '../graph/templates.ts';
import { SourceFiles } from '../source-files.ts';
import { type Definition, readDefinition } from './definition.ts';

/** Throws if a definition is unsound. Nothing reads a step's `config` when it is done by hand. */
export function checkDefinition(given: unknown): void {
  const problems: string[] = isRecord(given) ? [] : ['It must be an object with a `name` and `steps`.'];
  if (isRecord(given)) readDefinition(given, (path, message) => problems.push(`${formatPath(path)}: ${message}`));
  if (problems.length === 0) return;
  throw new CairnError('INVALID_WORKFLOW', ['The definition cannot be used:', ...problems.slice(0, 100)].join('\n'), {
    hint: 'Mend that and hand it in again.',
  });
}

/** The definition as a graph that executes nothing: each step waits until someone reports on it. */
export async function workflowByHand({ name, version, steps }: Definition, project: Project): Promise<Workflow> {
  const graph: Graph = {
    name,
    version,
    looseInputs: true,
    steps: steps.map((step) => ({
      id: step.step_id,
      needs: step.depends_on ?? [],
      byHand: literal(step.name?.trim() || step.step_id),
    })),
    outputs: expression('earlier'),
  };
  const context = { file: join(project.root, name), files: new SourceFiles(project.root), project };
  const read = await checkGraph(context, 'fulcrum', () => graph);
  return (await toWorkflow(read, context, () => Promise.reject(new Error('It calls no workflow.')))).workflow;
}
