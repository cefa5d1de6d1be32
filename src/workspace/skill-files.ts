import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function filesOfSkill(dir: string): string[] {
  return readdirSync(dir, { recursive: true, encoding: 'utf8' })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => !/(?:^|\/)(?:\.git|\.DS_Store|node_modules|__pycache__)(?:\/|$)/.test(path))
    .filter((path) => statSync(join(dir, path), { throwIfNoEntry: false })?.isFile());
}
