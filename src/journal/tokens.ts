import { hash, randomBytes } from 'node:crypto';
import type { Database } from './database.ts';

export interface TokenRecord {
  name: string;
  rights: string[];
  createdAt: string;
}

/** Named tokens. Only their hashes are stored, and 256 random bits need neither salt nor a slow hash. */
export class Tokens {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Gives the secret, or nothing if the name is taken. */
  create(name: string, rights: string[]): Promise<string | undefined> {
    const secret = `cairn_${randomBytes(32).toString('base64url')}`;
    return this.#database.transaction(() => {
      if (this.#select('WHERE name = ?', name).length > 0) return undefined;
      const sql = 'INSERT INTO tokens (name, hash, rights, created_at) VALUES (?, ?, ?, ?)';
      this.#database.run(sql, name, hash('sha256', secret), JSON.stringify(rights), Date.now());
      return secret;
    });
  }

  list(): TokenRecord[] {
    return this.#select('ORDER BY name');
  }

  find(secret: string): TokenRecord | undefined {
    return this.#select('WHERE hash = ?', hash('sha256', secret))[0];
  }

  revoke(name: string): Promise<TokenRecord | undefined> {
    return this.#database.transaction(() => {
      const [revoked] = this.#select('WHERE name = ?', name);
      this.#database.run('DELETE FROM tokens WHERE name = ?', name);
      return revoked;
    });
  }

  #select(clauses: string, ...parameters: string[]): TokenRecord[] {
    return this.#database
      .all<{ name: string; rights: string; created_at: number }>(`SELECT * FROM tokens ${clauses}`, ...parameters)
      .map(({ name, rights, created_at: at }) => ({
        name,
        rights: JSON.parse(rights),
        createdAt: new Date(at).toISOString(),
      }));
  }
}
