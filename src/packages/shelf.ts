import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CairnError } from '../core/errors.ts';
import { installedDir, type Lock, LOCK_FILE, LOCK_FORMAT, type Locked, readLock } from '../formats/package/lock.ts';
import { folderName, fromFolderName, type Identity } from '../formats/package/names.ts';
import { type Contents, SUMS_FILE, sumsOf } from '../formats/package/sums.ts';
import { alterationOf } from '../formats/package/verify.ts';
import { withLock } from '../workspace/lock.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import { PACKAGES_FOLDER } from '../workspace/shipped.ts';
import { writeContents } from './folder.ts';

type Pin = Pick<Locked, 'version' | 'hash'>;

/** A project's installed packages and its lock file. Files come first, so a crash leaves the lock file true. */
export class Shelf {
  readonly #root: string;
  readonly #dir: string;

  constructor(root: string) {
    this.#root = root;
    this.#dir = join(root, PACKAGES_FOLDER);
  }

  stateOf(name: string, locked: Pin): 'installed' | 'missing' | 'altered' {
    const dir = join(this.#root, installedDir(name, locked));
    if (!existsSync(dir)) return 'missing';
    return alterationOf(dir, locked.hash) ? 'altered' : 'installed';
  }

  /** Gives the entry that it replaced. */
  install(name: string, entry: Locked, contents: Contents): Promise<Locked | undefined> {
    return this.#exclusively(() => {
      const lock = readLock(this.#root);
      const old = lock.get(name);
      const { [entry.version]: _, ...earlier } = hashesOf(old);
      this.#place(name, entry, contents);
      this.#write(lock.set(name, { ...entry, earlier: Object.keys(earlier).length > 0 ? earlier : undefined }));
      return old;
    });
  }

  /** Leaves the lock file as it is. */
  restore(name: string, locked: Pin, contents: Contents): Promise<void> {
    return this.#exclusively(() => this.#place(name, locked, contents));
  }

  /** Gives the versions whose files stay, since `isNeeded` says so of their folders. */
  remove(name: string, isNeeded: (folder: string) => boolean): Promise<string[]> {
    return this.#exclusively(() => {
      const lock = readLock(this.#root);
      if (lock.delete(name)) this.#write(lock);
      return this.#copiesOf(name).flatMap((copy) => {
        if (isNeeded(folderName(copy))) return copy.version;
        rmSync(join(this.#dir, folderName(copy)), { recursive: true, force: true });
        return [];
      });
    });
  }

  has(name: string): boolean {
    return this.#copiesOf(name).length > 0;
  }

  #copiesOf(name: string): Identity[] {
    const folders = existsSync(this.#dir) ? readdirSync(this.#dir).sort() : [];
    return folders.flatMap((folder) => fromFolderName(folder) ?? []).filter((copy) => copy.name === name);
  }

  #refuseOtherContent(name: string, { version, hash }: Pin): void {
    const lockedHash = hashesOf(readLock(this.#root).get(name))[version];
    const known = lockedHash ? [{ hash: lockedHash }] : this.#copiesOf(name).filter((copy) => copy.version === version);
    if (known.some((each) => !hash.startsWith(each.hash))) throw otherContent(name, version);
  }

  #place(name: string, locked: Pin, contents: Contents): void {
    this.#refuseOtherContent(name, locked);
    if (this.stateOf(name, locked) === 'installed') return;
    const dir = join(this.#root, installedDir(name, locked));
    const draft = mkdtempSync(join(this.#dir, '.draft-'));
    try {
      const sums = { data: Buffer.from(sumsOf(contents)), executable: false };
      writeContents(new Map(contents).set(SUMS_FILE, sums), join(draft, 'package'));
      rmSync(dir, { recursive: true, force: true });
      renameSync(join(draft, 'package'), dir);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }

  #write(lock: Lock): void {
    const packages = Object.fromEntries([...lock].sort(([a], [b]) => (a < b ? -1 : 1)));
    replaceFile(join(this.#root, LOCK_FILE), `${JSON.stringify({ format: LOCK_FORMAT, packages }, null, 2)}\n`);
  }

  #exclusively<T>(work: () => T): Promise<T> {
    mkdirSync(this.#dir, { recursive: true });
    writeFileSync(join(this.#dir, '.gitignore'), '*\n');
    return withLock(join(this.#dir, '.lock'), async () => work());
  }
}

/** Of every version that the project has had. */
function hashesOf(locked: Locked | undefined): Record<string, string> {
  return locked ? { ...locked.earlier, [locked.version]: locked.hash } : {};
}

export function otherContent(name: string, version: string): CairnError {
  return new CairnError('VERSION_CONFLICT', `This project knows ${name}@${version} with other content.`, {
    hint: 'Nothing was installed. One version cannot have two contents: ask its author for a new version.',
  });
}
