import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { Project } from '../core/project.ts';
import { findWorkflow, looksLikeWorkflow } from '../formats/catalog.ts';
import { filesIn } from '../formats/claude/homes.ts';
import { APP_FILE } from '../formats/cool/detect.ts';
import { readJson } from '../formats/json.ts';
import { pathWithin } from '../workspace/paths.ts';
import { isFile } from '../workspace/text-file.ts';

/** What is to be packed. */
export interface Subject {
  dir: string;
  entry: string;
  /** Otherwise only what the entry needs is taken. */
  isWholeFolder: boolean;
  /** What its author's package.json says, unchecked. */
  declared: Record<string, unknown>;
}

/** A folder, or a workflow by file or name. The entry of a package stands for its folder. */
export function findSubject(reference: string, project: Project): Subject {
  const path = resolve(project.cwd, reference);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    const declared = declaredIn(path) ?? {};
    return { dir: path, entry: entryNamed(path, declared) ?? onlyWorkflowIn(path), isWholeFolder: true, declared };
  }
  const entry = findWorkflow(reference, project);
  for (let dir = dirname(entry); ; dir = dirname(dir)) {
    const declared = declaredIn(dir);
    if (declared && entryNamed(dir, declared) === entry) return { dir, entry, isWholeFolder: true, declared };
    if (!declared && pathWithin(project.root, dir)) continue;
    const dependencies = { ...Object(declared?.devDependencies), ...Object(declared?.dependencies) };
    return { dir: dirname(entry), entry, isWholeFolder: false, declared: { dependencies } };
  }
}

function declaredIn(dir: string): Record<string, unknown> | undefined {
  const file = join(dir, 'package.json');
  return isFile(file) ? Object(readJson(file)) : undefined;
}

function entryNamed(dir: string, declared: Record<string, unknown>): string | undefined {
  const { workflow } = Object(declared.cairn);
  return typeof workflow === 'string' ? resolve(dir, workflow.replaceAll('\\', '/')) : undefined;
}

function onlyWorkflowIn(dir: string): string {
  const app = join(dir, APP_FILE);
  if (isFile(app) && looksLikeWorkflow(app)) return app;
  // It is packed whole, and a project's source must not go out as a side effect of sharing its workflow.
  if (['.git', 'workflows'].some((name) => existsSync(join(dir, name)))) {
    throw new CairnError('INVALID_PACKAGE', `${dir} is a whole project, and does not say that it is a package.`, {
      hint: 'Name a workflow, to take only what it needs. To take all, put "cairn": { "workflow": "FILE" } in package.json.',
    });
  }
  const found = filesIn(dir, /./).filter(looksLikeWorkflow);
  if (found.length === 1) return found[0]!;
  const what =
    found.length === 0 ? 'no workflow' : `several workflows: ${found.map((file) => basename(file)).join(', ')}`;
  throw new CairnError('INVALID_PACKAGE', `${dir} has ${what}.`, {
    hint: 'Name the entry in its package.json, as "cairn": { "workflow": "FILE" }, or pack that file.',
  });
}
