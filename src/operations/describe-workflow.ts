import { join } from 'node:path';
import type { Project } from '../core/project.ts';
import { toJsonSchema } from '../core/schema/json-schema.ts';
import type { WorkflowMeta } from '../core/workflow.ts';
import { findWorkflow } from '../formats/catalog.ts';
import { openWorkflow } from '../formats/load.ts';
import { packageDirOf } from '../workspace/shipped.ts';

export async function describeWorkflow(reference: string, project: Project) {
  const file = findWorkflow(reference, project);
  const meta = (await packageMeta(file, project)) ?? (await openWorkflow(file, project)).workflow.meta;
  const { name, version = null, description = null, phases = [], input, output } = meta;
  return {
    name,
    version,
    description,
    file,
    phases,
    input: input ? toJsonSchema(input) : null,
    output: output ? toJsonSchema(output) : null,
  };
}

/** Loading a script runs its top level, and nothing of a package runs until someone starts it. */
async function packageMeta(file: string, project: Project): Promise<WorkflowMeta | undefined> {
  const dir = packageDirOf(file);
  if (dir === undefined) return undefined;
  const { examine, readInstalled } = await import('../packages/view.ts');
  const { name, version, description, input, workflow } = await examine(readInstalled(dir), project);
  if (join(dir, workflow) !== file) return undefined;
  return { name, version, description: description ?? undefined, input: input ?? undefined };
}
