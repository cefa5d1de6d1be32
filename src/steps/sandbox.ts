import type { Project } from '../core/project.ts';
import type { Profile } from '../core/sandbox.ts';
import type { Branch } from '../engine/branch.ts';
import { type Pass, perPass } from '../engine/pass.ts';
import { loadProfile } from '../executors/profile-file.ts';
import { foldersBeside } from '../workspace/shipped.ts';

/** The sandbox that a step names. */
export interface NamedSandbox {
  reference: string;
  profile: Profile | undefined;
  file?: string;
}

const profileFiles = new WeakMap<Project, Set<string>>();
const loadedIn = perPass(() => new Map<string, NamedSandbox>());

/** A file is looked for beside the workflow, and then in the project's root. */
export function findSandbox(project: Project, files: (string | undefined)[], reference: string): NamedSandbox {
  const found = loadProfile(reference, foldersBeside(project.root, files));
  if (found.file) profileFiles.set(project, profileFilesOf(project).add(found.file));
  return { reference, ...found };
}

/** Those that the preflight or a step has named so far. One step must not loosen the profile of the next. */
export function profileFilesOf(project: Project): Set<string> {
  return profileFiles.get(project) ?? new Set();
}

/** Each file is read once a pass, so that a key and the attempts under it agree. */
export function sandboxOf({ pass, workflowFiles }: Branch, reference: string | undefined): NamedSandbox | undefined {
  if (reference === undefined) return undefined;
  const loaded = loadedIn(pass);
  const name = [reference, ...workflowFiles].join('\0');
  if (!loaded.has(name)) loaded.set(name, findSandbox(pass.project, workflowFiles, reference));
  return loaded.get(name);
}

/** The sandbox as it counts towards a key: a file by what it allows. */
export function sandboxIdentity(named: NamedSandbox | undefined): unknown {
  return named?.file ? { ...named.profile, name: undefined } : named?.reference;
}

export function cannotWrite({ history }: Pass, named: NamedSandbox | undefined): boolean {
  return [named?.profile, history.options.sandbox].some((profile) => profile?.write.length === 0);
}
