import { parse } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { isWorkflow, type LoadedWorkflow, type Workflow } from '../../core/workflow.ts';
import { plainScript } from '../plain-script.ts';
import type { SourceFiles } from '../source-files.ts';
import type { ParsedFile } from '../syntax.ts';
import { explainImportError, importModules } from './import.ts';
import { readModules } from './modules.ts';
import { hasExports, importedAs, plannedCalls, scriptCalls } from './scan.ts';

/** A TypeScript or JavaScript module: one that exports a workflow, or a plain script on `cairnflow/script`. */
export async function loadModule(entry: ParsedFile, files: SourceFiles): Promise<Omit<LoadedWorkflow, 'source'>> {
  const modules = readModules(entry, files);
  const usesScript = [...modules.values()].some(({ imports }) =>
    imports.some(({ specifier }) => specifier === 'cairnflow/script'),
  );
  if (usesScript && !hasExports(entry, 'ExportDefault')) {
    const workflow = plainScript(entry.file, ({ argv = [] }) => {
      process.argv = [process.execPath, entry.file, ...argv];
      return importModules(modules, { asMain: true });
    });
    const calls = [...modules.values()].flatMap((each) =>
      scriptCalls(each, importedAs(each, 'cairnflow/script', 'agent')),
    );
    return { workflow, calls, takesArguments: true };
  }
  if (!hasExports(entry)) throw noWorkflow(entry.file);

  const exports = await importModules(modules).catch((error: unknown) => {
    throw explainImportError(error, modules);
  });
  return { workflow: pickWorkflow(exports, entry.file), calls: [...modules.values()].flatMap(plannedCalls) };
}

function pickWorkflow({ default: main, ...named }: Record<string, unknown>, file: string): Workflow {
  if (isWorkflow(main)) return main;
  if (typeof main === 'function') return { meta: { name: parse(file).name }, run: main as Workflow['run'] };
  const [only, ...others] = Object.values(named).filter(isWorkflow);
  if (only && others.length === 0) return only;
  throw noWorkflow(file);
}

function noWorkflow(file: string): CairnError {
  return new CairnError('LOAD_FAILED', 'The file has no workflow as its default export.', {
    place: `${file}:1:1`,
    hint: "Write `export default workflow({ name: 'review' }, async () => { ... })`, or start from `cairn init`.",
  });
}
