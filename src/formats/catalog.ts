import { basename, dirname, join, parse } from 'node:path';
import { CairnError, type ErrorData, toErrorData } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { didYouMean } from '../core/suggest.ts';
import { packageDirOf, shipped, sourcePath } from '../workspace/shipped.ts';
import { isFile, readText } from '../workspace/text-file.ts';
import { claudeHomes, filesIn, foldersUp } from './claude/homes.ts';
import { claudeMeta, isClaudeScript } from './claude/script.ts';
import { appsIn, describeFactory } from './cool/catalog.ts';
import { APP_FILE, isApp, isFactory } from './cool/detect.ts';
import { parseDocument } from './graph/document.ts';
import { declaredMeta, importedAs } from './module/scan.ts';
import { lockedEntries } from './package/lock.ts';
import { readDeclaration } from './package/verify.ts';
import type { SourceFiles } from './source-files.ts';
import { parseFile } from './syntax.ts';

export interface CatalogEntry {
  name: string;
  description: string | null;
  file: string;
  /** It comes with Cairn. */
  builtIn?: true;
  /** It was pulled. */
  package?: true;
  /** Why it cannot be run. */
  error?: ErrorData;
}

const SCRIPT_FILE = /(?<!\.d)\.m?[jt]s$/i;

const WORKFLOW_FILE = /(?<!\.d)\.(?:m?[jt]s|workflow\.cjs|ya?ml|json|md)$/i;

/** Any other workflow is a graph, or code that only makes one. */
export function isScript(file: string, files: SourceFiles): boolean {
  return SCRIPT_FILE.test(file) && !isFactory(file, files.read(file));
}

/** The workflows that can be run by name. The nearest of a name wins, and none of their code runs. */
export function listWorkflows(project: Project): CatalogEntry[] {
  const own = ownWorkflows(project);
  const chosen = [...own, ...packages(project).filter(({ name }) => !named(name, own))];
  return [...chosen, ...builtIns().filter(({ name }) => !named(name, chosen))];
}

/** With `'examples'`, those that can only be copied. */
export function builtIns(folder = 'workflows'): CatalogEntry[] {
  const entries = filesIn(shipped(folder), SCRIPT_FILE).flatMap(describeFile);
  return entries.map((entry) => ({ ...entry, builtIn: true }));
}

export function ownWorkflowNamed(name: string, project: Project): CatalogEntry | undefined {
  return named(name, ownWorkflows(project));
}

function packages({ root }: Project): CatalogEntry[] {
  return Object.entries(lockedEntries(root)).map(([name, path]) => {
    const entry = { name, description: null, file: join(root, path), package: true } as const;
    try {
      return { ...entry, description: readDeclaration(packageDirOf(entry.file)!).description ?? null };
    } catch {
      return { ...entry, error: { code: 'PACKAGE_MISSING', message: 'It is not installed. Run `cairn pull`.' } };
    }
  });
}

/** A run keeps the packages that it began with. */
function packageNamed(name: string, { root, packages: pinned = {} }: Project): string | undefined {
  const entries = Object.hasOwn(pinned, name) ? pinned : lockedEntries(root);
  return Object.hasOwn(entries, name) ? join(root, entries[name]!) : undefined;
}

function ownWorkflows(project: Project): CatalogEntry[] {
  const homes = [...foldersUp(project).map((dir) => ({ dir, prefix: '' })), ...claudeHomes(project)];
  const entries = new Map<string, CatalogEntry>();
  for (const { dir, prefix } of homes) {
    for (const entry of [...filesIn(join(dir, 'workflows'), WORKFLOW_FILE), ...appsIn(dir)].flatMap(describeFile)) {
      const name = prefix + entry.name;
      if (!entries.has(name)) entries.set(name, { ...entry, name });
    }
  }
  return [...entries.values()];
}

/** The file of a workflow, given by its path or its name. */
export function findWorkflow(reference: string, project: Project): string {
  const path = sourcePath(project.cwd, reference);
  if (isFile(path)) return path;
  if (isFile(join(path, APP_FILE))) return join(path, APP_FILE);
  const found =
    ownWorkflowNamed(reference, project)?.file ??
    packageNamed(reference, project) ??
    named(reference, builtIns())?.file;
  if (found) return found;

  const entries = listWorkflows(project);
  const neighbours = filesIn(dirname(path), WORKFLOW_FILE).map((file) => join(dirname(reference), basename(file)));
  throw new CairnError('UNKNOWN_WORKFLOW', `There is no file or workflow "${reference}".`, {
    hint: `${didYouMean(reference, [...entries.map(({ name }) => name), ...neighbours])}\`cairn list\` shows the workflows that have a name.`,
  });
}

/** The file of a workflow that `parent` calls. Those beside it come first, so they can be moved or packed together. */
export function findChild(reference: string, parent: string, project: Project): string {
  const cwd = dirname(parent);
  const siblings = filesIn(cwd, WORKFLOW_FILE).filter((file) => file !== parent);
  return named(reference, siblings.flatMap(describeFile))?.file ?? findWorkflow(reference, { ...project, cwd });
}

/** Told from the text alone, since loading any other script would run it. */
export function looksLikeWorkflow(file: string): boolean {
  if (!WORKFLOW_FILE.test(file)) return false;
  return describeFile(file).length > 0 || (SCRIPT_FILE.test(file) && /from\s*['"]cairnflow['"/]/.test(readText(file)));
}

export function named(reference: string, entries: CatalogEntry[]): CatalogEntry | undefined {
  const wanted = reference.toLowerCase();
  return (
    entries.find(({ name }) => name === reference) ??
    entries.find(({ name, file }) => name.toLowerCase() === wanted || parse(file).name.toLowerCase() === wanted)
  );
}

/** Prompts, inputs and notes lie beside workflows too. */
function describeGraph(file: string, text: string, stem: string): CatalogEntry[] {
  const app = basename(file) === APP_FILE && Object(parseDocument(file, text).data);
  if (app && isApp(app)) return [{ name: String(app.id ?? stem), description: app.summary ?? app.title ?? null, file }];
  if (!/\bsteps["']?\s*:/.test(text) || (/\.md$/i.test(file) && !text.trimStart().startsWith('---'))) return [];
  const { steps, key, name = key ?? stem, title, description = title } = Object(parseDocument(file, text).data);
  return Array.isArray(steps)
    ? [{ name: String(name), description: description ? String(description) : null, file }]
    : [];
}

function describeFile(file: string): CatalogEntry[] {
  const stem = basename(file) === APP_FILE ? basename(dirname(file)) : parse(file).name;
  try {
    const text = readText(file);
    if (isFactory(file, text)) return [{ ...describeFactory(file, text), file }];
    if (!SCRIPT_FILE.test(file)) return describeGraph(file, text, stem);
    const parsed = parseFile(file, text);
    const meta = isClaudeScript(parsed) ? claudeMeta(parsed) : declaredMeta(parsed);
    if (!meta && !importedAs(parsed, 'cairnflow/script', 'agent')) return [];
    return [
      { name: String(meta?.name ?? stem), description: meta?.description ? String(meta.description) : null, file },
    ];
  } catch (error) {
    return [{ name: stem, description: null, file, error: toErrorData(error) }];
  }
}
