// What befalls a run beside its kills. Each fault starts when called, and gives the function that ends it.
import { execFileSync } from 'node:child_process';
import { renameSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';

export const FAULTS = { disk: fillDisk, lock: lockStore, clock: jumpClock };

/** Leaves a little room, so that the write that fails is a different one each time. */
function fillDisk(project, { spread }) {
  const { bavail, bsize } = statfsSync(project.dir);
  const ballast = project.path('.git/ballast');
  try {
    writeFileSync(ballast, Buffer.alloc(Math.max(0, bavail - spread(60) + 1) * bsize));
  } catch (error) {
    if (error.code !== 'ENOSPC') throw error;
  }
  return () => rmSync(ballast, { force: true });
}

function lockStore(project) {
  if (!project.exists('.cairn/journal.db')) return () => {};
  const store = new DatabaseSync(project.path('.cairn/journal.db'), { timeout: 60_000 });
  store.exec('BEGIN IMMEDIATE');
  return () => store.isOpen && store.close();
}

/** From a second to a year, either way. The clock stays there. */
function jumpClock(project, { pick, spread }) {
  const { CLOCK } = project.env;
  project.write(`${CLOCK}.new`, String(pick([-1000, 1000]) * spread(365 * 86_400)));
  renameSync(`${CLOCK}.new`, CLOCK);
  return () => {};
}

/** Only for a process in a mount namespace of its own, where nobody else sees the mount. */
export function mountSmallDisk(dir) {
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=12m', 'chaos', dir]);
  return () => execFileSync('umount', ['--lazy', dir]);
}
