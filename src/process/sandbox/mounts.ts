import { realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';

/** `hidden` is empty and read-only. `private` is empty and writable, and is lost at the end. */
type Mount =
  | { kind: 'read' | 'write'; source: string }
  | { kind: 'hidden' | 'private' }
  | { kind: 'link'; target: string };

/** The file system as a confined program sees it. The deepest mount above a path decides, and the last one set there. */
export class Mounts {
  readonly #mounts = new Map<string, Mount>([['/', { kind: 'hidden' }]]);

  /** Shows what exists at `path` under its real name, and keeps the link that led there. */
  show(path: string, kind: 'read' | 'write' = 'read'): void {
    const real = realPath(path);
    if (!real) return;
    if (kind === 'write' || !this.isVisible(real)) this.bind(real, real, kind);
    this.#link(path, real);
  }

  bind(source: string, path: string, kind: 'read' | 'write'): void {
    this.#mounts.set(path, { kind, source });
  }

  hide(path: string): void {
    const real = realPath(path);
    if (!real || !this.isVisible(real)) return;
    this.#pinFoldersAbove(real);
    if (statSync(real).isDirectory()) this.makeEmpty(real);
    else this.bind('/dev/null', real, 'read');
  }

  makeEmpty(dir: string): void {
    this.#mounts.set(realPath(dir) ?? dir, { kind: 'hidden' });
  }

  makePrivate(path: string): void {
    const real = realPath(path);
    if (!real) return;
    this.#mounts.set(real, { kind: 'private' });
    this.#link(path, real);
  }

  /** Takes writing away from what exists at `path`. */
  protect(path: string): void {
    const real = realPath(path);
    if (!real || !this.isWritable(real)) return;
    this.#pinFoldersAbove(real);
    this.bind(real, real, 'read');
  }

  isVisible(path: string): boolean {
    return !['hidden', 'private'].includes(this.#over(path).kind);
  }

  isWritable(path: string): boolean {
    return this.#over(path).kind === 'write';
  }

  toArguments(): string[] {
    const outermostFirst = [...this.#mounts].sort(([a], [b]) => a.length - b.length);
    const mounts = outermostFirst.flatMap(([path, mount]) => {
      if (mount.kind === 'link') return this.isVisible(dirname(path)) ? [] : ['--symlink', mount.target, path];
      if (!('source' in mount)) return path === '/' ? [] : ['--tmpfs', path];
      // Without leave to use the device, reading a hidden file would fail, and git stops at that.
      if (mount.source === '/dev/null') return ['--dev-bind', mount.source, path];
      // Other programs remove their lock files and stand-ins at any moment.
      return [mount.kind === 'write' ? '--bind' : '--ro-bind-try', mount.source, path];
    });
    const sealed = outermostFirst.flatMap(([path, { kind }]) => (kind === 'hidden' ? ['--remount-ro', path] : []));
    return [...mounts, '--dev', '/dev', '--proc', '/proc', ...sealed];
  }

  #link(path: string, target: string): void {
    if (path !== target && !this.isVisible(path)) this.#mounts.set(path, { kind: 'link', target });
  }

  #over(path: string): Mount {
    return this.#mounts.get(path) ?? this.#over(dirname(path));
  }

  /** A mount point cannot be renamed, but a plain folder above it can, and another be put in its place. */
  #pinFoldersAbove(path: string): void {
    for (let dir = dirname(path); !this.#mounts.has(dir) && this.isWritable(dir); dir = dirname(dir)) {
      this.bind(dir, dir, 'write');
    }
  }
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
