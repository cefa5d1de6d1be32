import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import { CairnError } from '../core/errors.ts';
import { type Contents } from '../formats/package/sums.ts';
import { pathWithin } from '../workspace/paths.ts';
import { checkSize } from './archive.ts';
import type { Filter } from './filter.ts';

const rules = (text: string) => ignore().add(text.split(/\s+/));

const SECRET = rules(
  `.env .env.* *.env !.env.example .envrc .npmrc .yarnrc.yml .netrc .pypirc .pgpass .htpasswd .git-credentials
  .ssh .aws .gnupg *.pem *.key *.p12 *.pfx *.jks *.keystore *.tfstate *.tfvars id_rsa id_dsa id_ecdsa id_ed25519
  credentials.json .credentials.json auth.json service-account*.json settings.local.json
  secrets.json secrets.yaml secrets.yml secrets.toml`,
);

/** State, and what is made from other files. */
const NEVER = rules(`.git .cairn .cairn-packages node_modules __pycache__ .DS_Store *.tgz`);

/** Gathers the files of a package. A link becomes a copy of what it leads to. */
export class Collector {
  readonly contents: Contents = new Map();
  /** The secret files that were met. */
  readonly leftOut = new Set<string>();
  /** The paths of the files that came from others' libraries. */
  readonly borrowed = new Set<string>();
  #bytes = 0;

  /** Copies `dir` to `prefix`. No link may lead out of `home`. */
  addFolder(dir: string, prefix: string, { home = dir, skips = () => false, isOwn = true }: FolderOptions = {}): void {
    const visit = (folder: string, at: string, above: string[]) => {
      const real = realpathSync(folder);
      if (above.includes(real)) throw badLink(folder, 'leads in a circle');
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const [file, path] = [join(folder, entry.name), at + entry.name];
        const target = entry.isSymbolicLink() ? statSync(file, { throwIfNoEntry: false }) : entry;
        const slash = target?.isDirectory() ? '/' : '';
        if (NEVER.ignores(path.slice(prefix.length))) continue;
        if (isOwn && isSecret(path + slash)) this.leftOut.add(path + slash);
        else if (skips(file + slash)) continue;
        else if (!target) throw badLink(file, 'leads nowhere');
        else {
          if (entry.isSymbolicLink()) checkInside(file, home);
          if (slash) visit(file, `${path}/`, [...above, real]);
          else if (target.isFile()) this.#read(file, path);
          if (!isOwn) this.borrowed.add(path);
        }
      }
    };
    visit(dir, prefix, []);
  }

  /** A file that the workflow cannot do without. */
  addFile(file: string, home: string): void {
    checkInside(file, home);
    this.#read(file, pathWithin(home, file)!);
  }

  write(path: string, text: string): void {
    this.contents.set(path, { data: Buffer.from(text), executable: false });
  }

  #read(file: string, path: string): void {
    if (this.contents.has(path)) return;
    const { size, mode } = statSync(file);
    checkSize(this.contents.size + 1, (this.#bytes += size));
    this.contents.set(path, { data: readFileSync(file), executable: Boolean(mode & 0o100) });
  }
}

interface FolderOptions {
  home?: string;
  skips?: Filter;
  /** In another's library or repository, a file that looks secret is shared already, and may be needed. */
  isOwn?: boolean;
}

/** Links are followed, also those that would give a secret file another name. */
export function checkInside(file: string, home: string): void {
  if (pathWithin(home, file) === undefined) {
    throw new CairnError('OUTSIDE_PACKAGE', `The workflow needs ${file}, which is outside ${home}.`, {
      hint: 'Move it inside, or pack a folder that holds both.',
    });
  }
  const path = pathWithin(realpathSync(home), realpathSync(file));
  if (path === undefined) throw badLink(file, `leads outside ${home}`);
  if (path === '' || !(isSecret(path) || /(?:^|\/)\.(?:git|cairn)(?:\/|$)/.test(path))) return;
  throw new CairnError(
    'SECRET_IN_PACKAGE',
    `The package would hold ${path}, which is named like a secret or is state.`,
    {
      place: file,
      hint: 'Rename it if it is neither, or pass the value in a variable.',
    },
  );
}

function isSecret(path: string): boolean {
  return SECRET.ignores(path);
}

function badLink(file: string, problem: string): CairnError {
  return new CairnError('OUTSIDE_PACKAGE', `The link ${file} ${problem}.`, {
    hint: 'Put a copy in its place, or list it in .npmignore. Declare a skill under "cairn": { "skills" } in package.json.',
  });
}
