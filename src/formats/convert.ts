import { parse } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { findWorkflow, isScript } from './catalog.ts';
import { invalidWorkflow } from './graph/problems.ts';
import { readGraph } from './graph/read.ts';
import { SourceFiles } from './source-files.ts';
import { yaml } from './yaml.ts';

/** The graph of a file as native YAML. Paths in it hold if it is saved in the same folder. */
export async function convertWorkflow(reference: string, project: Project) {
  const file = findWorkflow(reference, project);
  const files = new SourceFiles(project.root);
  if (isScript(file, files)) {
    throw new CairnError('BAD_USAGE', `${file} is a script, and has no graph to write.`, {
      hint: 'It runs as it is: `cairn run FILE`.',
    });
  }
  const { format, problems, sound } = await readGraph({ file, files, project });
  if (!sound) throw invalidWorkflow(file, problems);
  // The trip through JSON drops what is undefined, and leaves no shared value for an alias.
  const graph: unknown = JSON.parse(JSON.stringify({ name: parse(file).name, ...sound.graph }));
  return { format, yaml: yaml().dump(graph, { lineWidth: -1 }), problems };
}
