import type { BoardQuery, Entry, EntryChanges, NewEntry } from '../../core/board.ts';
import type { StepRecord } from '../../core/history.ts';
import { digest } from '../../core/key.ts';
import { Branch } from '../../engine/branch.ts';
import type { Changes, Effect, StepOptions } from '../../engine/effect.ts';
import { checkOptions, STEP_OPTIONS } from '../../engine/options.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import type { Task } from '../../engine/task.ts';
import { performWait, WAIT_OPTIONS, type WaitOptions } from '../waiting.ts';

/** What a pass knows of the board. */
export const boardOf = perPass(() => ({
  /** The keys of the writes and updates whose result the workflow has been handed. */
  written: new Set<string>(),
  /** Tells one set of those from another, in any order. */
  sum: 0,
  /** One of those had been taken off the board. */
  hasRestored: false,
  /** The last pass in which one of those began. */
  newestPass: 0,
  /** Set by whoever drives the run. */
  continueRun: async (_id: string): Promise<unknown> => undefined,
}));

const work = () => import('./work.ts');

/** Entries that steps, runs and people share. Each call is a step. */
export const board = {
  /** Adds an entry, exactly once. If the step is edited or redone, its new entry takes the place of the old. */
  async write(entry: NewEntry, options: StepOptions = {}): Promise<Entry> {
    return change('write', [entry], options, async (task, origin) => (await work()).write(task, origin, entry));
  },

  /** Changes an entry and gives its new version. Throws `UNKNOWN_ENTRY` if the run can see none with that id. */
  async update(id: string, changes: EntryChanges, options: StepOptions = {}): Promise<Entry> {
    return change('update', [id, changes], options, async (task, origin) =>
      (await work()).update(task, origin, id, changes),
    );
  },

  /** The matching entries of this run and of the project, oldest first. A resume gives the same, unless an earlier write has changed. */
  async read(query: BoardQuery = {}, options: StepOptions = {}): Promise<Entry[]> {
    const branch = Branch.current('board.read()');
    checkOptions('board.read()', options, STEP_OPTIONS);
    const effect = looking(branch.pass, 'read', query);
    return perform(branch, {
      ...effect,
      kind: 'board',
      options,
      site: new Error(),
      run: async (task) => (await work()).read(task, effect, query),
    });
  },

  /** Waits until an entry matches, and gives the newest. It needs no process meanwhile. An unknown `id` throws. */
  async waitFor(query: BoardQuery, options: WaitOptions = {}): Promise<Entry> {
    const branch = Branch.current('board.waitFor()');
    checkOptions('board.waitFor()', options, WAIT_OPTIONS);
    const effect = looking(branch.pass, 'wait for', query);
    return performWait(branch, {
      ...effect,
      options,
      settle: async (task, until) => (await work()).waitFor(task, effect, query, until),
    });
  },
};

export interface Source {
  simulated: boolean;
  author: string;
  /** What a `path` is relative to. */
  dir: string;
}

function change(
  verb: string,
  given: unknown[],
  options: StepOptions,
  run: (task: Task, source: Source) => Promise<Entry>,
): Promise<Entry> {
  const branch = Branch.current(`board.${verb}()`);
  checkOptions(`board.${verb}()`, options, STEP_OPTIONS);
  const {
    pass,
    setting: { workspace, children },
  } = branch;
  const state = boardOf(pass);
  const common = describe(pass, verb, given);
  const source = { simulated: common.simulated, author: children.at(-1) ?? pass.history.workflow, dir: workspace.dir };
  const effect: Effect<Entry> = {
    ...common,
    kind: 'board',
    options,
    site: new Error(),
    files: Object(given.at(-1)).path ? { workspace, readOnly: true } : undefined,
    isStale: ({ files }) => files && effect.files !== undefined,
    run: (task) => run(task, source),
    onHandBack({ key, bornPass }) {
      state.written.add(key);
      state.sum = (state.sum + Number.parseInt(digest(key).slice(0, 12), 16)) % 2 ** 48;
      state.newestPass = Math.max(state.newestPass, bornPass);
    },
    read(entry, { key, bornPass }) {
      const sql = 'SELECT 1 FROM board_changes WHERE writer = ? AND step = ? AND withdrawn';
      const isWithdrawn =
        bornPass < pass.history.pass && !pass.preview && pass.journal.database.get(sql, pass.run.number, key);
      if (isWithdrawn) state.hasRestored = true;
      return isWithdrawn
        ? work()
            .then(({ restore }) => restore(pass, key))
            .then(() => entry as Entry)
        : (entry as Entry);
    },
  };
  return perform(branch, effect);
}

function looking(pass: Pass, verb: string, query: BoardQuery) {
  const { sum: writes, newestPass, hasRestored } = boardOf(pass);
  return {
    ...describe(pass, verb, [query]),
    writes,
    // The sum, which the step keeps as its checkpoint, shows a write that is no longer made, or is made again.
    isStale: ({ results, source }: Changes, { seenPass, checkpoint }: StepRecord) =>
      newestPass > seenPass || ((results || source || hasRestored) && checkpoint !== writes),
  };
}

function describe({ history: { options }, replay }: Pass, verb: string, given: unknown[]) {
  const simulated = options.mock === true || options.agent === 'mock' || replay.simulated;
  const {
    id = given.length > 1 ? given[0] : undefined,
    kind,
    topic,
    key,
    title,
    search,
    status,
  } = Object(given.at(-1));
  return {
    identity: ['board', verb, given, simulated],
    title: ['board', verb, id ?? kind, key ?? title ?? search ?? topic, status].filter(Boolean).join(' '),
    simulated,
  };
}
