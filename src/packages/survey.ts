import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import type { JsonSchema } from '../core/schema/types.ts';
import { findChild, isScript } from '../formats/catalog.ts';
import { isClaudeScript } from '../formats/claude/script.ts';
import { invalidWorkflow } from '../formats/graph/problems.ts';
import { readGraph } from '../formats/graph/read.ts';
import { libraryOf, readModules } from '../formats/module/modules.ts';
import { SourceFiles } from '../formats/source-files.ts';
import { parseFile } from '../formats/syntax.ts';
import { findSkill } from '../steps/agent/skills.ts';
import { findSandbox } from '../steps/sandbox.ts';
import { builtInName } from '../workspace/shipped.ts';
import { isFile } from '../workspace/text-file.ts';
import { Asks } from './access/asks.ts';
import { addGraph } from './access/graph.ts';
import { addScript, childrenNamedIn } from './access/script.ts';
import { isCairns } from './bundle.ts';
import { checkInside } from './collector.ts';
import type { Manifest } from './manifest.ts';

/** What a workflow's text shows that it needs. */
export interface Survey {
  /** Its source, prompts and sandbox profiles. */
  files: string[];
  /** The folder of each skill, by what the workflow calls it. */
  skills: Map<string, string>;
  /** Where each npm package is first imported. */
  libraries: Map<string, string>;
  asks: Asks;
  /** Only a graph says this without being run. */
  meta?: { name?: string; version?: string; description?: string; input: JsonSchema };
}

/** Reads a workflow and all that it calls, none of which may lie outside `dir`. No code of it runs. */
export async function survey(entry: string, dir: string, project: Project): Promise<Survey> {
  const files = new FencedFiles(project.root, dir);
  const found: Survey = { files: [], skills: new Map(), libraries: new Map(), asks: new Asks() };
  const reached = new Set([entry]);
  for (const file of reached) {
    const asks = new Asks();
    if (builtInName(file) && file !== entry) asks.add('steps', `call ${builtInName(file)}`);
    else if (isScript(file, files)) {
      for (const name of surveyScript(file, files, asks, found.libraries)) reached.add(findChild(name, file, project));
    } else {
      const { sound, problems, format } = await readGraph({ file, files, project, checkOnly: true });
      if (!sound) throw invalidWorkflow(file, problems);
      // Its tasks are made by code.
      if (format === 'cool-workflow') asks.code = true;
      else addGraph(sound.plan, asks);
      for (const child of sound.childFiles.values()) reached.add(child);
      const { name, version, description } = sound.plan.graph;
      if (file === entry && !asks.code)
        found.meta = { name, version: version?.toString(), description, input: sound.plan.inputs.schema };
    }
    const beside = [file, entry, join(dir, 'package.json')];
    for (const name of asks.list('skills')) found.skills.set(name, findSkill(project, beside, name));
    found.files.push(...asks.list('sandboxes').flatMap((name) => findSandbox(project, beside, name).file ?? []));
    found.asks.merge(asks);
  }

  for (const name of Object.keys(files.source.files!)) {
    if (name.startsWith('$')) found.asks.add('env', name.slice(1));
    else found.files.push(name);
  }
  for (const file of found.files) checkInside(file, dir);
  return found;
}

export function checkLibraries({ libraries }: Survey, { dependencies = {} }: Manifest): void {
  for (const [name, place] of libraries) {
    if (isCairns(name) || Object.hasOwn(dependencies, name)) continue;
    throw new CairnError('OUTSIDE_PACKAGE', `The workflow imports ${name}, which is no declared dependency.`, {
      place,
      hint: `Add it to "dependencies" in package.json, as \`npm install ${name}\` does.`,
    });
  }
}

/** Gives the names of the workflows that it calls. */
function surveyScript(file: string, files: SourceFiles, asks: Asks, libraries: Survey['libraries']): string[] {
  const parsed = parseFile(file, files.read(file));
  if (isClaudeScript(parsed)) {
    addScript(parsed, asks, 'agent');
    return childrenNamedIn(parsed);
  }
  for (const module of readModules(parsed, files).values()) {
    addScript(module, asks);
    for (const { specifier, place, file: target } of module.imports) {
      if (target !== undefined || isBuiltin(specifier)) continue;
      const name = libraryOf(specifier);
      if (name !== undefined) libraries.set(name, libraries.get(name) ?? place);
      else {
        throw new CairnError('OUTSIDE_PACKAGE', `The import "${specifier}" is of no file of the package.`, {
          place,
          hint: 'Import a file by a relative path, or a dependency by its name.',
        });
      }
    }
  }
  return [];
}

/** Refuses before it reads, so that no error can quote what lies outside. */
class FencedFiles extends SourceFiles {
  readonly #dir: string;

  constructor(root: string, dir: string) {
    super(root);
    this.#dir = dir;
  }

  override read(file: string): string {
    if (isFile(file)) checkInside(file, this.#dir);
    return super.read(file);
  }

  override nameOf(file: string): string {
    return file;
  }
}
