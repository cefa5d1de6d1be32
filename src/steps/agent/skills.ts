import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, relative, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { canonical, digest, withUnixNewlines } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Branch } from '../../engine/branch.ts';
import { perPass } from '../../engine/pass.ts';
import { foldersBeside } from '../../workspace/shipped.ts';

export interface Skill {
  name: string;
  dir: string;
  /** Of all its files. */
  hash: string;
}

const SKILL_FOLDERS = ['skills', '.agents/skills', '.claude/skills'];
const skillsOf = perPass(() => new Map<string, Skill>());

export function loadSkill({ pass, workflowFiles }: Branch, reference: string): Skill {
  const loaded = skillsOf(pass);
  const name = [reference, ...workflowFiles].join('\0');
  if (!loaded.has(name)) {
    const dir = findSkill(pass.project, workflowFiles, reference);
    loaded.set(name, { name: basename(dir), dir, hash: hashFolder(dir) });
  }
  return loaded.get(name)!;
}

/** Looks beside the workflows' `files`, in the project, and at home. */
export function findSkill(project: Project, files: (string | undefined)[], reference: string): string {
  const bases = foldersBeside(project.root, files);
  const folders = [...bases, project.env.HOME ?? homedir()].flatMap((base) =>
    SKILL_FOLDERS.map((folder) => join(base, folder)),
  );
  const path = reference.replace(/[\\/]SKILL\.md$/, '');
  const found = [...bases, ...folders]
    .map((folder) => resolve(folder, path))
    .find((dir) => existsSync(join(dir, 'SKILL.md')));
  if (found) return found;
  const known = folders.filter((folder) => existsSync(folder)).flatMap((folder) => readdirSync(folder));
  throw new CairnError('UNKNOWN_SKILL', `There is no skill "${reference}".`, {
    hint: `${didYouMean(reference, known)}Give the path of a folder with a SKILL.md, or the name of one in ${SKILL_FOLDERS.join(', ')}.`,
  });
}

export function hashFolder(dir: string): string {
  const files = readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .map((path) => join(dir, path))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => [relative(dir, path).replaceAll('\\', '/'), path] as const)
    .filter(([name]) => !/(?:^|\/)(?:\.git|\.DS_Store|node_modules|__pycache__)(?:\/|$)/.test(name));
  return digest(
    canonical(
      Object.fromEntries(files.map(([name, path]) => [name, digest(withUnixNewlines(readFileSync(path, 'latin1')))])),
    ),
  );
}
