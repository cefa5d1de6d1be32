/** Entry N takes a store from format N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE runs (
     number INTEGER PRIMARY KEY AUTOINCREMENT,
     id TEXT NOT NULL UNIQUE,
     created_at INTEGER NOT NULL,
     active_at INTEGER NOT NULL,
     owner TEXT,
     summary TEXT
   );
   CREATE TABLE events (
     seq INTEGER PRIMARY KEY,
     run INTEGER NOT NULL,
     at INTEGER NOT NULL,
     data TEXT NOT NULL,
     value TEXT
   );
   CREATE INDEX events_of_run ON events (run);`,
];

export const FORMAT_VERSION = MIGRATIONS.length;
