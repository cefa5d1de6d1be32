import { join, resolve } from 'node:path';
import { badUsage, CairnError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Store } from '../context.ts';
import { compareCopy, writeCopy } from './copy.ts';
import { globalSkills, projectSkills, SKILL_READERS } from './readers.ts';
import { packageSkills, shippedSkills } from './sources.ts';

interface Where {
  agent?: string;
  global?: boolean;
  dir?: string;
}

const OUTCOMES = { absent: 'installed', outdated: 'updated', changed: 'replaced', current: 'unchanged' } as const;

export function listSkills(where: Where, store: Store) {
  const folders = skillFolders(where, store);
  return [...shippedSkills(), ...packageSkills(store.root)].map(({ name, description, source }) => ({
    name,
    description,
    copies: folders.map(({ folder, agents }) => {
      const dir = join(folder, name);
      return { dir, agents, status: compareCopy(source, dir).status };
    }),
  }));
}

/** Writes nothing at all if it would have to refuse one copy. */
export function installSkills({ name, force, ...where }: Where & { name?: string; force?: boolean }, store: Store) {
  const folders = skillFolders(where, store);
  const copies = chosenSkills(name, store).flatMap((skill) =>
    folders.map(({ folder, agents }) => {
      const dir = join(folder, skill.name);
      return { ...skill, dir, agents, ...compareCopy(skill.source, dir) };
    }),
  );
  const changed = copies.flatMap((copy) => copy.changed);
  if (changed.length > 0 && !force) {
    throw new CairnError('FILE_EXISTS', `Nothing was installed: someone wrote or changed ${changed.join(' and ')}.`, {
      hint: 'Move away what you want to keep, or add --force to replace it.',
    });
  }
  return copies.map(({ name, source, dir, agents, status }) => {
    if (status !== 'current') writeCopy(source, dir);
    return { name, dir, agents, status: OUTCOMES[status] };
  });
}

function chosenSkills(name: string | undefined, { root }: Store) {
  if (name === undefined) return shippedSkills();
  const skills = [...shippedSkills(), ...packageSkills(root, name)];
  const found = skills.find((skill) => skill.name === name || skill.package === name);
  if (found) return [found];
  throw new CairnError('UNKNOWN_SKILL', `Cairn has no skill "${name}".`, {
    hint: `${didYouMean(
      name,
      skills.map((skill) => skill.name),
    )}\`cairn skill list\` shows those that it has.`,
  });
}

function skillFolders({ agent, global, dir }: Where, store: Store): { folder: string; agents: string[] }[] {
  if (dir === undefined) {
    const agents = agent ? [agent] : SKILL_READERS;
    const folderOf = (each: string) => (global ? globalSkills(each, store.env) : projectSkills(each, store.root));
    const folders = [...new Set(agents.map(folderOf))];
    return folders.map((folder) => ({ folder, agents: agents.filter((each) => folderOf(each) === folder) }));
  }
  if (dir === '' || global) {
    throw badUsage(
      global ? '--dir and --global name two places.' : '--dir is empty.',
      'Give --dir with a folder, or --global, or neither for the project.',
    );
  }
  return [{ folder: resolve(store.cwd, dir), agents: agent ? [agent] : [] }];
}
