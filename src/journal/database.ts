import { closeSync, existsSync, mkdirSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import type { DatabaseSyncInstance, StatementSyncInstance } from '@photostructure/sqlite';
import { CairnError, hasCode } from '../core/errors.ts';
import { diskFull } from '../workspace/disk.ts';
import { FORMAT_VERSION, MIGRATIONS } from './migrations.ts';

const SQLITE = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, notADatabase: 26 };
/** The driver gives the errors of `all()` no `errcode`. */
const CODE_OF_MESSAGE: Record<string, number> = {
  'database is locked': SQLITE.busy,
  'database disk image is malformed': SQLITE.corrupt,
  'file is not a database': SQLITE.notADatabase,
};
const OWN_FILES = ['.gitignore', 'journal.db*', 'runs/', 'eval-results/', 'topologies/', 'triggers/'];
const PATIENCE_MS = 30_000;

export type Parameter = string | number | null;

/** The SQLite file of one store. Waiting for another process's lock never blocks the event loop. */
export class Database {
  readonly file: string;
  readonly #sqlite: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  static fileIn(stateDir: string): string {
    return join(stateDir, 'journal.db');
  }

  /** Opens the store, which is created or brought up to the current format first. */
  static async open(stateDir: string): Promise<Database> {
    const file = Database.fileIn(stateDir);
    const database = await patiently(file, PATIENCE_MS, () => {
      if (!existsSync(file)) createFiles(stateDir, file);
      return new Database(file);
    });
    try {
      await database.#prepare();
    } catch (error) {
      database.close();
      throw error;
    }
    return database;
  }

  /** Opens an existing file as it is. */
  constructor(file: string) {
    // The CommonJS build loads in half the time.
    const { DatabaseSync }: typeof import('@photostructure/sqlite') = createRequire(import.meta.url)(
      '@photostructure/sqlite',
    );
    this.file = file;
    this.#sqlite = new DatabaseSync(file);
  }

  get version(): number {
    return this.get<{ user_version: number }>('PRAGMA user_version')!.user_version;
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.all<Row>(sql, ...parameters)[0];
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    try {
      return this.#statement(sql).all(...parameters);
    } catch (error) {
      throw explain(error, this.file);
    }
  }

  /** Gives the id of the row that was last inserted. */
  run(sql: string, ...parameters: Parameter[]): number {
    return Number(this.#statement(sql).run(...parameters).lastInsertRowid);
  }

  /** Runs `write` in one transaction, which is synced to disk when this resolves. */
  transaction<T>(write: () => T, patienceMs = PATIENCE_MS): Promise<T> {
    return patiently(this.file, patienceMs, () => this.transactionNow(write));
  }

  transactionNow<T>(write: () => T): T {
    this.run('BEGIN IMMEDIATE');
    try {
      const result = write();
      this.run('COMMIT');
      return result;
    } catch (error) {
      if (this.#sqlite.isTransaction) this.#sqlite.exec('ROLLBACK');
      throw error;
    }
  }

  get isInTransaction(): boolean {
    return this.#sqlite.isTransaction;
  }

  /** Inside a transaction: if `write` throws, what it did is undone and the rest stands. */
  savepoint<T>(write: () => T): T {
    this.run('SAVEPOINT part');
    try {
      return write();
    } catch (error) {
      if (this.isInTransaction) this.run('ROLLBACK TO part');
      throw error;
    } finally {
      if (this.isInTransaction) this.run('RELEASE part');
    }
  }

  /** Large commits make the log grow whatever its limit, and copying it out after each would double their time. */
  allowLongLog(): void {
    this.get('PRAGMA wal_autocheckpoint = 8000');
  }

  /** Gives the space of deleted rows back to the disk. */
  shrink(): Promise<void> {
    return this.transaction(() => this.#sqlite.exec('PRAGMA incremental_vacuum'));
  }

  #migrate(): void {
    this.refuseNewer();
    for (const sql of MIGRATIONS.slice(this.version)) this.#sqlite.exec(sql);
    this.#sqlite.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
  }

  refuseNewer(): void {
    if (this.version <= FORMAT_VERSION) return;
    throw new CairnError(
      'STORE_TOO_NEW',
      `${this.file} has format ${this.version}, from a newer Cairn. This one reads up to ${FORMAT_VERSION} and has not touched it.`,
      { hint: 'Upgrade with `npm install -g cairnflow@latest`.' },
    );
  }

  close(): void {
    if (this.#sqlite.isOpen) this.#sqlite.close();
  }

  async #prepare(): Promise<void> {
    await patiently(this.file, PATIENCE_MS, () => {
      this.refuseNewer();
      if (this.version === 0) this.#sqlite.exec('PRAGMA auto_vacuum = INCREMENTAL');
      // A short log is soon written over in place, and syncing that costs a third of syncing a file that grows.
      this.#sqlite.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 200');
    });
    if (this.version < FORMAT_VERSION) await this.transaction(() => this.#migrate());
  }

  #statement(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#sqlite.prepare(sql)));
    return statement;
  }
}

function createFiles(stateDir: string, file: string): void {
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  // CAIRN_DIR may be a folder that holds the user's own things too.
  const isOurs = basename(stateDir) === '.cairn' || readdirSync(stateDir).length === 0;
  const ignoreFile = join(stateDir, '.gitignore');
  if (!existsSync(ignoreFile))
    writeFileSync(ignoreFile, isOurs ? '*\n' : OWN_FILES.map((name) => `/${name}\n`).join(''));
  // SQLite gives its side files the mode of this one.
  closeSync(openSync(file, 'a', 0o600));
}

async function patiently<T>(file: string, patienceMs: number, action: () => T): Promise<T> {
  for (let waitedMs = 0; ;) {
    try {
      return action();
    } catch (thrown) {
      const error = explain(thrown, file);
      if (!hasCode(error, 'STORE_LOCKED') || waitedMs > patienceMs) throw error;
    }
    const pauseMs = 1 + Math.random() * Math.min(waitedMs / 4, 50);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    waitedMs += pauseMs;
  }
}

function explain(cause: unknown, file: string): unknown {
  const { errcode, message } = Object(cause);
  const code = (errcode ?? CODE_OF_MESSAGE[message]) & 0xff;
  if (code === SQLITE.busy) {
    return new CairnError('STORE_LOCKED', `Another process keeps ${file} locked.`, {
      hint: 'End that process and try again.',
    });
  }
  if (code === SQLITE.full || hasCode(cause, 'ENOSPC', 'EDQUOT')) return diskFull(file);
  if (code === SQLITE.corrupt || code === SQLITE.notADatabase) {
    return new CairnError('STORE_DAMAGED', `${file} is damaged: ${message}.`, {
      hint: 'Restore it from a copy, or move it away to start an empty store.',
    });
  }
  if (
    [SQLITE.io, SQLITE.readOnly, SQLITE.cannotOpen].includes(code) ||
    hasCode(cause, 'EACCES', 'EROFS', 'ENOTDIR', 'EEXIST')
  ) {
    return new CairnError('STORE_UNWRITABLE', `${file} cannot be written: ${message}.`, {
      hint: 'Check the free space and the permissions there, or set CAIRN_DIR to another folder.',
    });
  }
  return cause;
}
