import { join, resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import type { LoadedWorkflow } from '../core/workflow.ts';
import { Branch } from '../engine/branch.ts';
import { sourceEvent } from '../engine/claim.ts';
import { perPass } from '../engine/pass.ts';
import { call } from '../steps/call.ts';
import { packageDirOf } from '../workspace/shipped.ts';
import { findChild, findWorkflow, isScript } from './catalog.ts';
import type { ChildCaller } from './claude/globals.ts';
import { isClaudeScript, loadClaudeScript } from './claude/script.ts';
import { loadModule } from './module/load.ts';
import { verifyInstalled } from './package/verify.ts';
import { SourceFiles } from './source-files.ts';
import { storedFiles } from './stored-source.ts';
import { parseFile } from './syntax.ts';

/** Loads a file of any format into a workflow. */
export async function loadWorkflow(file: string, files: SourceFiles, project: Project): Promise<LoadedWorkflow> {
  const verified = new Map<string, ReturnType<typeof verifyInstalled>>();
  /** The entry of a package goes by the package's name and version. */
  const packagedAs = (path: string) => {
    const dir = packageDirOf(path);
    if (dir === undefined) return undefined;
    if (!verified.has(dir)) verified.set(dir, verifyInstalled(dir));
    const { name, version, workflow } = verified.get(dir)!;
    return join(dir, workflow) === path ? { name, version } : undefined;
  };
  const load = async (path: string) => {
    const identity = packagedAs(path);
    const { workflow, ...loaded } = await loadByFormat(path);
    return { ...loaded, workflow: { ...workflow, meta: { ...workflow.meta, ...identity }, definedIn: path } };
  };
  const loadByFormat = async (path: string): Promise<Omit<LoadedWorkflow, 'source'>> => {
    if (!isScript(path, files))
      return (await import('./graph/load.ts')).loadGraph({ file: path, files, project }, load);
    const parsed = parseFile(path, files.read(path));
    if (!isClaudeScript(parsed)) return loadModule(parsed, files);
    return loadClaudeScript(parsed, (reference, input) => callByName(path, reference, input));
  };
  return { ...(await load(file)), source: files.source };
}

export async function openWorkflow(reference: string, project: Project): Promise<LoadedWorkflow & { file: string }> {
  const file = findWorkflow(reference, project);
  return { ...(await loadWorkflow(file, new SourceFiles(project.root), project)), file };
}

const childrenOf = perPass(() => new Map<string, Promise<LoadedWorkflow>>());

/** Runs another file as a child. Its source is journaled like that of its parent. */
async function callByName(parent: string, ...[reference, input]: Parameters<ChildCaller>) {
  const { pass, setting } = Branch.current('workflow()');
  const { project, journal, history, secrets } = pass;
  const cwd = setting.workspace.dir;
  // Nothing of the project stands in for a package's own child.
  const find = (name: string) =>
    packageDirOf(parent) ? findChild(name, parent, project) : findWorkflow(name, { ...project, cwd });
  const file = typeof reference === 'string' ? find(reference) : resolve(cwd, reference.scriptPath);

  const loadChild = async () => {
    const name = new SourceFiles(project.root).nameOf(file);
    const stored = history.reason === 'continue' ? storedFiles(journal, history, secrets, name) : undefined;
    const files = new SourceFiles(project.root, stored);
    // Scripts that try several folders look for these words.
    if (!files.has(file) && !packageDirOf(file)) {
      throw new CairnError('UNKNOWN_WORKFLOW', `Workflow script file not found: ${file}`, {
        hint: 'A relative `scriptPath` starts at the folder in which the run works.',
      });
    }
    const loaded = await loadWorkflow(file, files, project);
    if (history.sources.get(name)?.hash !== loaded.source.hash)
      pass.append(...sourceEvent(name, loaded.source, secrets));
    await pass.committed();
    return loaded;
  };
  const children = childrenOf(pass);
  if (!children.has(file)) children.set(file, loadChild());
  return call((await children.get(file)!).workflow, input);
}
