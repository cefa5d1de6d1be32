import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { splitFrontMatter } from '../../formats/front-matter.ts';
import { installedDir, readLock } from '../../formats/package/lock.ts';
import { alterationOf, readDeclaration, verifyInstalled } from '../../formats/package/verify.ts';
import { yaml } from '../../formats/yaml.ts';
import { entrySkill, skillName } from '../../packages/entry-skill.ts';
import { shipped } from '../../workspace/shipped.ts';
import { isFile, readText } from '../../workspace/text-file.ts';
import type { SkillFiles } from './copy.ts';

interface Installable {
  name: string;
  description: string;
  source: SkillFiles;
  package?: string;
}

export function shippedSkills(): Installable[] {
  const folders = readdirSync(shipped('skills'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders.map(({ name }) => {
    const dir = shipped('skills', name);
    const source = new Map(
      globSync('**', { cwd: dir })
        .sort()
        .map((file) => [file, readFileSync(join(dir, file))]),
    );
    return { name, source, description: descriptionOf(readText(join(dir, 'SKILL.md'))) ?? '' };
  });
}

/** The entry skill of each package that is whole. If the `wanted` one is not, that is an error. */
export function packageSkills(root: string, wanted?: string): Installable[] {
  return [...readLock(root)].flatMap(([name, locked]) => {
    const dir = join(root, installedDir(name, locked));
    if (wanted === name || wanted === skillName(name)) verifyInstalled(dir);
    else if (!existsSync(dir) || alterationOf(dir, locked.hash)) return [];
    const file = join(dir, 'SKILL.md');
    const text = isFile(file) ? readText(file) : entrySkill({ ...readDeclaration(dir), name });
    const source = new Map([['SKILL.md', Buffer.from(text)]]);
    return { name: skillName(name), package: name, source, description: descriptionOf(text) ?? `Runs ${name}.` };
  });
}

export function descriptionOf(skillText: string): string | null {
  try {
    const { description } = Object(yaml().load(splitFrontMatter(skillText).yaml ?? ''));
    return typeof description === 'string' ? description : null;
  } catch {
    // Agents accept front matter that is no strict YAML.
    return null;
  }
}
