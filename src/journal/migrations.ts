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
   CREATE INDEX events_of_run ON events (run);
   CREATE INDEX cached_answers ON events (data ->> 'cacheKey') WHERE instr(data, '"cacheKey":');
   CREATE TABLE triggers (
     number INTEGER PRIMARY KEY AUTOINCREMENT,
     kind TEXT NOT NULL,
     name TEXT NOT NULL,
     due_at INTEGER,
     data TEXT NOT NULL,
     UNIQUE (kind, name)
   );
   CREATE TABLE firings (
     trigger INTEGER NOT NULL,
     key TEXT NOT NULL,
     at INTEGER NOT NULL,
     status TEXT NOT NULL,
     data TEXT NOT NULL,
     UNIQUE (trigger, key)
   );
   CREATE INDEX firings_by_age ON firings (trigger, at);
   CREATE INDEX firings_by_status ON firings (status, trigger, at);
   CREATE TABLE notifications (run INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (run, key)) WITHOUT ROWID;
   CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, rights TEXT NOT NULL, created_at INTEGER NOT NULL);
   CREATE TABLE store (salt TEXT NOT NULL);
   INSERT INTO store VALUES (hex(randomblob(16)));
   CREATE TABLE tallies (
     id TEXT NOT NULL UNIQUE,
     run INTEGER,
     revision INTEGER NOT NULL,
     running INTEGER NOT NULL,
     started_at INTEGER NOT NULL,
     data TEXT NOT NULL
   );
   CREATE INDEX tallies_of_run ON tallies (run, revision, running);
   CREATE INDEX tallies_by_age ON tallies (started_at);
   CREATE TABLE outbox (
     run INTEGER NOT NULL,
     url TEXT NOT NULL,
     sent INTEGER NOT NULL,
     taken_at INTEGER NOT NULL DEFAULT 0,
     PRIMARY KEY (run, url)
   ) WITHOUT ROWID;
   CREATE TABLE board_changes (
     seq INTEGER NOT NULL,
     id TEXT NOT NULL,
     run INTEGER NOT NULL,
     layer INTEGER NOT NULL,
     writer INTEGER NOT NULL,
     step TEXT,
     life INTEGER,
     withdrawn INTEGER NOT NULL DEFAULT 0,
     data TEXT NOT NULL
   );
   CREATE INDEX changes_of_entry ON board_changes (id);
   CREATE INDEX changes_of_step ON board_changes (writer, step);
   CREATE TABLE board (
     number INTEGER PRIMARY KEY,
     seq INTEGER NOT NULL,
     ended INTEGER,
     born INTEGER NOT NULL,
     run INTEGER NOT NULL,
     layer INTEGER NOT NULL,
     superseded INTEGER NOT NULL,
     id TEXT NOT NULL, kind TEXT NOT NULL, topic TEXT NOT NULL, author TEXT NOT NULL,
     key TEXT, claim TEXT, status TEXT, type TEXT, about TEXT, replyTo TEXT, assignee TEXT,
     data TEXT NOT NULL
   );
   CREATE INDEX board_by_age ON board (born);
   CREATE INDEX board_by_id ON board (id, ended);
   CREATE INDEX board_by_kind ON board (kind, born);
   CREATE INDEX board_by_topic ON board (topic, born);
   CREATE INDEX board_by_key ON board (key, topic, kind, run, claim) WHERE key IS NOT NULL;
   CREATE INDEX board_by_status ON board (status, born) WHERE status IS NOT NULL;
   CREATE INDEX board_by_type ON board (type, born) WHERE type IS NOT NULL;
   CREATE INDEX board_by_about ON board (about, born) WHERE about IS NOT NULL;
   CREATE INDEX board_by_reply ON board (replyTo, born) WHERE replyTo IS NOT NULL;
   CREATE INDEX board_by_assignee ON board (assignee, born) WHERE assignee IS NOT NULL;
   CREATE INDEX board_of_run ON board (max(run, layer)) WHERE max(run, layer) > 0;
   CREATE VIRTUAL TABLE board_text USING fts5 (
     words, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2'
   );`,
];

export const FORMAT_VERSION = MIGRATIONS.length;
