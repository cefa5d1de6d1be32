import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';

// Postgres refuses to run as root.
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** Starts a Postgres of its own inside `parent`. It listens only on a socket in `host`. */
export function startPostgres(parent) {
  const programs = findPrograms();
  const host = mkdtempSync(join(parent, 'postgres-'));
  if (NOBODY) chownSync(host, NOBODY.uid, NOBODY.gid);
  const run = (name, ...args) =>
    execFileSync(join(programs, name), ['-D', host, ...args], { cwd: host, stdio: 'pipe', ...NOBODY });

  run('initdb', '--username=bench', '--auth=trust', '--no-sync');
  run('pg_ctl', 'start', '--log=log', `--options=-c listen_addresses= -k "${host}"`);
  return {
    host,
    stop() {
      run('pg_ctl', 'stop', '--mode=immediate');
      rmSync(host, { recursive: true });
    },
  };
}

function findPrograms() {
  try {
    return execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim();
  } catch {
    throw new Error('DBOS needs PostgreSQL, with pg_config on the PATH. Install it, or leave DBOS out with --engines.');
  }
}
