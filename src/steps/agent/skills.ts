import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import { canonical, digest, withUnixNewlines } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Branch } from '../../engine/branch.ts';
import { perPass } from '../../engine/pass.ts';
import { homeOf } from '../../process/sandbox/paths.ts';
import { foldersBeside } from '../../workspace/shipped.ts';
import { filesOfSkill } from '../../workspace/skill-files.ts';

export interface Skill {
  name: string;
  dir: string;
  /** Of all its files. */
  hash: string;
  hasContract: boolean;
}

/** However it is spelt: a contract that went unseen would leave an effect without its gate. */
const CONTRACT_FILE = /^cairn[-_.]skill\.(?:ya?ml|json)$/i;
const SKILL_FOLDERS = ['skills', '.agents/skills', '.claude/skills'];
const skillsOf = perPass(() => new Map<string, Skill>());

export function loadSkill({ pass, workflowFiles }: Branch, reference: string): Skill {
  const loaded = skillsOf(pass);
  const name = [reference, ...workflowFiles].join('\0');
  if (!loaded.has(name)) {
    const dir = findSkill(pass.project, workflowFiles, reference);
    loaded.set(name, {
      name: basename(dir),
      dir,
      hash: hashFolder(dir),
      hasContract: contractsIn(dir).length > 0,
    });
  }
  return loaded.get(name)!;
}

/** Looks beside the workflows' `files`, in the project, and at home. */
export function findSkill(project: Project, files: (string | undefined)[], reference: string): string {
  const bases = foldersBeside(project.root, files);
  const folders = [...bases, homeOf(project.env)].flatMap((base) => SKILL_FOLDERS.map((folder) => join(base, folder)));
  const path = reference.replace(/[\\/]SKILL\.md$/, '');
  // Nearest first, so that nothing of the project stands in for a package's own skill.
  const nearby = bases.flatMap((base) => [base, ...SKILL_FOLDERS.map((folder) => join(base, folder))]);
  const found = [...nearby, ...folders]
    .map((folder) => resolve(folder, path))
    .find((dir) => existsSync(join(dir, 'SKILL.md')));
  if (found) return found;
  const known = folders.filter((folder) => existsSync(folder)).flatMap((folder) => readdirSync(folder));
  throw new CairnError('UNKNOWN_SKILL', `There is no skill "${reference}".`, {
    hint: `${didYouMean(reference, known)}Give the path of a folder with a SKILL.md, or the name of one in ${SKILL_FOLDERS.join(', ')}.`,
  });
}

export function contractsIn(dir: string): string[] {
  return readdirSync(dir).filter((name) => CONTRACT_FILE.test(name));
}

export function hashFolder(dir: string): string {
  const hashOf = (path: string) => digest(withUnixNewlines(readFileSync(join(dir, path), 'latin1')));
  return digest(canonical(Object.fromEntries(filesOfSkill(dir).map((path) => [path, hashOf(path)]))));
}
