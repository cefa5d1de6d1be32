import { canonical, digest } from '../core/key.ts';
import type { Source } from '../core/workflow.ts';
import { portablePath } from '../workspace/paths.ts';
import { builtInName } from '../workspace/shipped.ts';
import { isFile, readText } from '../workspace/text-file.ts';

const MAX_SOURCE_BYTES = 16 * 1024 * 1024;

/** Reads the files of a workflow and remembers them, so that the journal can hold exactly what ran. */
export class SourceFiles {
  readonly #root: string;
  readonly #stored: Record<string, string> | undefined;
  readonly #read: Record<string, string> = {};

  /** With `stored`, the files come from the journal and the disk is not asked. */
  constructor(root: string, stored?: Record<string, string>) {
    this.#root = root;
    this.#stored = stored;
  }

  has(file: string): boolean {
    return this.#stored ? Object.hasOwn(this.#stored, this.nameOf(file)) : isFile(file);
  }

  read(file: string): string {
    const name = this.nameOf(file);
    return (this.#read[name] ??= this.#stored?.[name] ?? readText(file, MAX_SOURCE_BYTES));
  }

  /** A variable that decides what the files mean is remembered with them. */
  variable(name: string, env: Record<string, string | undefined>): string | undefined {
    const value = this.#stored ? this.#stored[`$${name}`] : env[name];
    if (value !== undefined) this.#read[`$${name}`] = value;
    return value;
  }

  nameOf(file: string): string {
    return builtInName(file) ?? portablePath(this.#root, file);
  }

  get source(): Source {
    return { hash: digest(canonical(this.#read)), files: this.#read };
  }
}
