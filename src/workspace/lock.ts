import { createRequire } from 'node:module';
import { setTimeout as pause } from 'node:timers/promises';
import type { DatabaseSyncInstance } from '@photostructure/sqlite';
import { CairnError } from '../core/errors.ts';

const PATIENCE_MS = 120_000;
const RETRY_MS = 20;

/** One process at a time. The lock is SQLite's, on an empty file, so the system frees it when its holder dies. */
export async function withLock<T>(file: string, work: () => Promise<T>): Promise<T> {
  const lock = open(file);
  try {
    for (const deadline = performance.now() + PATIENCE_MS; !take(lock); await pause(Math.random() * RETRY_MS)) {
      if (performance.now() < deadline) continue;
      throw new CairnError('BRANCH_BUSY', `Another run has held ${file} for ${PATIENCE_MS / 1000} s.`, {
        hint: 'Find it with `cairn status`, and resume this one when it has gone on.',
      });
    }
    return await work();
  } finally {
    lock.close();
  }
}

/** Gives the function that frees it, or `undefined` if another has it. */
export function tryLock(file: string): (() => void) | undefined {
  const lock = open(file);
  return take(lock) ? () => lock.close() : void lock.close();
}

function open(file: string): DatabaseSyncInstance {
  // The journal has loaded this build already.
  return new (createRequire(import.meta.url)('@photostructure/sqlite').DatabaseSync)(file);
}

function take(lock: DatabaseSyncInstance): boolean {
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return true;
  } catch (error) {
    if (String(error).includes('database is locked')) return false;
    throw error;
  }
}
