import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { badUsage } from '../core/errors.ts';
import type { Config, Project } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Drive } from '../engine/drive.ts';
import type { Observer } from '../engine/pass.ts';
import { Journal } from '../journal/journal.ts';
import type { Address, ServeOptions } from './serve/index.ts';

export const CONFIG_FILE = 'cairn.config.json';

/** What an operation gets besides its input: the project, and what its caller brings. */
export interface Context extends Caller {
  store: Store;
}

export type Right = 'read' | 'approve' | 'run' | 'report' | 'packages' | 'tokens';

/** Someone who reaches Cairn through HTTP or MCP, and so is held to the project and to these rights. */
export interface Remote {
  rights: readonly Right[];
  /** The actor of its decisions and the author of its entries. A caller with no name may say who it is. */
  name?: string;
}

export interface Caller {
  remote?: Remote;
  /** This process exists for one run alone. */
  dedicated?: boolean;
  observer?: Observer;
  /** Hears that this process has begun to drive a run. */
  onDrive?(drive: Drive, workflow: Workflow): void;
  /** Hears that a process in the background has begun to drive a run. */
  onDetach?(runId: string): Promise<void>;
  /** The server is on a higher floor, so whoever offers it hands it in. */
  serve?(options: ServeOptions, context: Context): Promise<Address>;
  /** Hears that the dashboard is ready at this address. */
  onPage?(page: Address): void;
  /** The workflows that a program has handed in, by the id of their run. */
  workflows?: Map<string, Workflow>;
  /** Takes the entries of a log as they come, in place of the list at the end. */
  onEntry?(entry: object): Promise<void> | void;
  /** Ends an operation that waits. */
  signal?: AbortSignal;
}

export interface StoreOptions {
  /** Where the journal is kept. The default is `CAIRN_DIR`, or `.cairn` at the project's root. */
  dir?: string;
  /** A folder of the project, in which the steps of new runs work. */
  cwd?: string;
  env?: Project['env'];
  /** Laid over `cairn.config.json`. */
  config?: Config;
}

/** A project's journal and configuration, each opened when an operation first needs it. */
export class Store {
  readonly root: string;
  readonly cwd: string;
  readonly stateDir: string;
  readonly env: Project['env'];
  readonly overrides: Config | undefined;
  readonly #unfinished = new Set<Promise<unknown>>();
  #journal: Promise<Journal> | undefined;

  constructor({ cwd = '.', env = process.env, dir = env.CAIRN_DIR || undefined, config }: StoreOptions) {
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
      throw badUsage(`There is no folder ${resolve(cwd)}.`, 'Give a folder of the project as `cwd`.');
    }
    this.cwd = realpathSync.native(cwd);
    this.root = findRoot(this.cwd) ?? this.cwd;
    this.stateDir = dir === undefined ? join(this.root, '.cairn') : resolve(dir);
    this.env = env;
    this.overrides = config;
  }

  /** Creates the journal if there is none. */
  journal(): Promise<Journal> {
    return (this.#journal ??= Journal.open(this.stateDir).catch((error: unknown) => {
      this.#journal = undefined;
      throw error;
    }));
  }

  async journalIfAny(): Promise<Journal | undefined> {
    return this.#journal || Journal.exists(this.stateDir) ? this.journal() : undefined;
  }

  async project(): Promise<Project> {
    const { root, cwd, stateDir, env, overrides } = this;
    const file = join(root, CONFIG_FILE);
    const written = existsSync(file) ? await (await import('./config.ts')).readConfig(file) : {};
    const config = { ...written, ...overrides, agents: { ...written.agents, ...overrides?.agents } };
    return { root, cwd, stateDir, env, config };
  }

  /** For work that outlasts the operation that began it, and that never fails. */
  closeAfter(work: Promise<unknown>): void {
    this.#unfinished.add(work);
    void work.finally(() => this.#unfinished.delete(work));
  }

  async close(): Promise<void> {
    await Promise.all(this.#unfinished);
    (await this.#journal?.catch(() => undefined))?.close();
  }
}

function findRoot(dir: string): string | undefined {
  if (['.git', '.cairn', CONFIG_FILE].some((name) => existsSync(join(dir, name)))) return dir;
  return dir === dirname(dir) ? undefined : findRoot(dirname(dir));
}
