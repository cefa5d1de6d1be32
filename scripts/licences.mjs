import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';

/** A build plugin that ships the licence of each package that is bundled, or that one of `copied` comes from. */
export function licences(copied = []) {
  return {
    name: 'licences',
    generateBundle(_options, bundle) {
      const modules = Object.values(bundle).flatMap((chunk) => chunk.moduleIds ?? []);
      const packages = [...modules, ...copied].flatMap((id) => /node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []);
      const files = [...new Set(packages)].sort().flatMap((folder) => {
        const found = globSync(`${folder}/{LICENSE,license}*`, { expandDirectories: false });
        const needsNotice = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')).license !== 'Unlicense';
        if (needsNotice && found.length === 0) this.error(`${folder} has no licence file, so it cannot be bundled.`);
        return found.sort();
      });
      const source = files.map((file) => `${file}\n\n${readFileSync(file, 'utf8')}`).join('\n\n');
      this.emitFile({ type: 'asset', fileName: 'licenses.txt', source });
    },
  };
}
