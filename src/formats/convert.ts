import { parse } from 'node:path';
import { badUsage } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { findWorkflow, isScript } from './catalog.ts';
import { invalidWorkflow } from './graph/problems.ts';
import { readGraph } from './graph/read.ts';
import { SourceFiles } from './source-files.ts';
import { toYaml } from './yaml.ts';

/** The graph of a file as native YAML. Paths in it hold if it is saved in the same folder. */
export async function convertWorkflow(reference: string, project: Project) {
  const file = findWorkflow(reference, project);
  const files = new SourceFiles(project.root);
  if (isScript(file, files))
    throw badUsage(`${file} is a script, and has no graph to write.`, 'It runs as it is: `cairn run FILE`.');
  const { format, problems, sound } = await readGraph({ file, files, project });
  if (!sound) throw invalidWorkflow(file, problems);
  return { format, yaml: toYaml({ name: parse(file).name, ...sound.graph }), problems };
}
