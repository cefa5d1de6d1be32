import { dirname, join } from 'node:path';
import { homeOf } from '../../process/sandbox/paths.ts';
import type { LoadContext } from '../graph/model.ts';
import type { WfmWorkflow } from './document.ts';

export interface ResolvedSkill {
  name: string;
  origin: string;
  content: string;
}

/** Looks where wfm does. A skill that is not found is no error. */
export function resolveSkill(
  name: string,
  { skills = {} }: WfmWorkflow,
  { file, files, project }: LoadContext,
): ResolvedSkill | undefined {
  const { content, source } = Object.hasOwn(skills, name) ? skills[name]! : {};
  if (content?.trim()) return { name, origin: 'embedded', content };

  const dir = dirname(file);
  const named = (origin: string, folder: string) => ({ origin, path: join(folder, 'skills', name, 'SKILL.md') });
  const byName = [
    named('project-local', dir),
    named('user-global', join(homeOf(project.env), '.workflow-manager')),
    named('npm', join(dir, 'node_modules/workflow-manager')),
    named('npm', join(dir, '../node_modules/workflow-manager')),
  ];
  // A name is no path, and must not lead out of those folders.
  const isName = /^(?!\.\.$)[\w.-]+$/.test(name);
  const places = source?.trim() ? [{ origin: 'source', path: join(dir, source) }] : isName ? byName : [];
  const found = places.find(({ path }) => files.has(path) && files.read(path).trim() !== '');
  return found && { name, origin: found.origin, content: files.read(found.path) };
}
