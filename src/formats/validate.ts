import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { findWorkflow, isScript } from './catalog.ts';
import { isClaudeScript, loadClaudeScript } from './claude/script.ts';
import { explain, isError, type Problem } from './graph/problems.ts';
import { readModules } from './module/modules.ts';
import { SourceFiles } from './source-files.ts';
import { parseFile } from './syntax.ts';

export interface Validation {
  ok: boolean;
  file: string;
  /** `cairn`, `script`, or the other tool whose file it is. */
  format: string;
  problems: Problem[];
}

/** Checks a workflow and those that it calls, and runs none of their code. Of a script that leaves syntax and imports. */
export async function validateWorkflow(reference: string, project: Project): Promise<Validation> {
  const file = findWorkflow(reference, project);
  const files = new SourceFiles(project.root);
  const problems: Problem[] = [];
  let format = 'script';
  const reached = new Set([file]);
  for (const each of reached) {
    try {
      if (isScript(each, files)) checkScript(each, files);
      else {
        const read = await (await import('./graph/read.ts')).readGraph({ file: each, files, project, checkOnly: true });
        if (each === file) format = read.format;
        problems.push(...read.problems);
        for (const child of read.sound?.childFiles.values() ?? []) reached.add(child);
      }
    } catch (error) {
      if (!(error instanceof CairnError)) throw error;
      problems.push({ severity: 'error', place: error.place ?? `${each}:1:1`, message: explain(error) });
    }
  }
  return { ok: !problems.some(isError), file, format, problems };
}

function checkScript(file: string, files: SourceFiles): void {
  const parsed = parseFile(file, files.read(file));
  if (isClaudeScript(parsed)) loadClaudeScript(parsed, async () => undefined);
  else readModules(parsed, files);
}
