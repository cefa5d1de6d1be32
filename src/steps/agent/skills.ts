import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { canonical, digest, withUnixNewlines } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { didYouMean } from '../../core/suggest.ts';
import { type Pass, perPass } from '../../engine/pass.ts';

export interface Skill {
  name: string;
  dir: string;
  /** Of all its files. */
  hash: string;
}

const SKILL_FOLDERS = ['skills', '.agents/skills', '.claude/skills'];
const skillsOf = perPass(() => new Map<string, Skill>());

export function loadSkill(pass: Pass, reference: string): Skill {
  const loaded = skillsOf(pass);
  if (!loaded.has(reference)) {
    const dir = findSkill(pass.project, pass.history.options.file, reference);
    loaded.set(reference, { name: basename(dir), dir, hash: hashFolder(dir) });
  }
  return loaded.get(reference)!;
}

/** Looks beside the workflow's `file`, in the project, and at home. */
export function findSkill(project: Project, file: string | undefined, reference: string): string {
  const bases = [...new Set([dirname(resolve(project.root, file ?? 'workflow')), project.root])];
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

function hashFolder(dir: string): string {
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
