import { checkChanges, checkEntry, checkQuery } from '../../core/board-input.ts';
import type { BoardQuery, Entry } from '../../core/board.ts';
import { CairnError, toErrorData } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { expect } from '../../engine/options.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { waitOn } from '../../engine/wait.ts';
import { BoardReader } from '../../journal/board-reader.ts';
import { runsToContinue } from '../../journal/board-waits.ts';
import { BoardWriter } from '../../journal/board-writer.ts';
import { withHash } from '../../workspace/artifact.ts';
import { boardOf, type Source } from './index.ts';

interface Look {
  simulated: boolean;
  writes: number;
}

export function write(task: Task, source: Source, given: unknown): Promise<Entry> {
  const entry = task.pass.secrets.maskData(withHash(checkEntry(given), source.dir));
  return change(task, source, (writer) => writer.write(entry));
}

export function update(task: Task, source: Source, id: string, given: unknown): Promise<Entry> {
  expect(typeof id === 'string', "An entry's id", 'a text', id);
  const changes = task.pass.secrets.maskData(withHash(checkChanges(given), source.dir));
  return change(task, source, (writer) => writer.update(id, changes));
}

export function restore(pass: Pass, key: string): Promise<void> {
  return commit(pass, () => ownWriter(pass).setWithdrawn([key], false));
}

export async function read(task: Task, look: Look, given: unknown): Promise<Entry[]> {
  const { reader, query } = await open(task, look, given);
  return reader.read(query);
}

export async function waitFor(task: Task, look: Look, given: unknown, until: number | undefined): Promise<Entry> {
  const { pass, key } = task;
  const earlier = pass.history.steps.get(key);
  const { reader, query } = await open(task, look, given);
  // A status that has moved on since is not waited for again, unless what ended the wait has been withdrawn.
  if (earlier?.result && !earlier.result.error && !earlier.voided) {
    const entry: Entry = JSON.parse(pass.journal.value(earlier.result.seq)!);
    const sql = 'SELECT 1 FROM board_changes WHERE id = ? AND seq <= ? AND withdrawn';
    if (!pass.journal.database.get(sql, entry.id, entry.seq)) return entry;
  }
  for (const id of [query.id ?? []].flat()) reader.get(id);

  let found: Entry | undefined;
  const poll = () => (found ??= reader.read({ ...query, limit: 1 })[0]) !== undefined;
  const proposal = { ...query, ...(look.simulated && { simulated: true }) } as Json;
  if (!poll()) await waitOn(task, { kind: 'board', proposal, until, poll });
  if (poll()) return found!;
  throw new CairnError('TIMEOUT', `No entry matched "${task.info.label}" before its deadline.`, {
    hint: 'A resume waits again.',
  });
}

async function open(
  task: Task,
  { simulated, writes }: Look,
  given: unknown,
): Promise<{ reader: BoardReader; query: BoardQuery }> {
  const { pass } = task;
  const query = pass.secrets.maskData(checkQuery(given));
  await withdrawUnreached(pass, simulated);
  task.note({ checkpoint: writes });
  return { reader: new BoardReader(pass.journal.database, { run: pass.run, simulated }), query };
}

async function change(task: Task, source: Source, action: (writer: BoardWriter) => Entry): Promise<Entry> {
  const { pass, key } = task;
  const step = { key, life: pass.history.steps.get(key)?.lastSuccessSeq ?? 0 };
  await withdrawUnreached(pass, source.simulated);
  return commit(pass, () => {
    task.signal.throwIfAborted();
    return action(new BoardWriter(pass.journal.database, { ...source, run: pass.run, step }));
  });
}

const withdrawals = perPass(() => new Map<boolean, Promise<void>>());

/**
 * Before a later pass first uses the board, the writes that it has not come to are taken off it. Each was either edited
 * away, or lies further on and is restored when the workflow gets there. A simulation leaves real writes alone.
 */
function withdrawUnreached(pass: Pass, simulated: boolean): Promise<void> | undefined {
  if (pass.history.pass === 1) return undefined;
  const begun = withdrawals(pass);
  const withdraw = () => {
    const reached = new Set([...boardOf(pass).written, ...[...pass.tasks].map(({ key }) => key)]);
    const sql =
      'SELECT DISTINCT step FROM board_changes WHERE writer = ? AND step IS NOT NULL AND NOT withdrawn AND layer >= ?';
    const keys = pass.journal.database
      .all<{ step: string }>(sql, pass.run.number, Number(simulated))
      .map(({ step }) => step);
    const isOld = (key: string) => pass.history.steps.get(key)?.bornPass !== pass.history.pass;
    ownWriter(pass).setWithdrawn(
      keys.filter((key) => !reached.has(key) && isOld(key)),
      true,
    );
  };
  if (!begun.has(simulated)) begun.set(simulated, commit(pass, withdraw));
  return begun.get(simulated);
}

function ownWriter({ journal, run, history }: Pass): BoardWriter {
  return new BoardWriter(journal.database, { run, author: history.workflow });
}

const batches = perPass<{ open?: { actions: (() => void)[]; done: Promise<void> } }>(() => ({}));

/** The actions of one turn of the event loop share a commit, and each succeeds or fails as a whole. */
async function commit<T>(pass: Pass, action: () => T): Promise<T> {
  const holder = batches(pass);
  const { actions, done } = (holder.open ??= {
    actions: [],
    done: new Promise(setImmediate).then(async () => {
      holder.open = undefined;
      await pass.writer.transaction(() => actions.forEach((each) => each()));
      await continueOthers(pass);
    }),
  });
  let outcome!: { value: T } | { error: CairnError };
  actions.push(() => {
    try {
      outcome = { value: pass.journal.database.savepoint(action) };
    } catch (error) {
      if (!(error instanceof CairnError) || !pass.journal.database.isInTransaction) throw error;
      outcome = { error };
    }
  });
  // A store that fails is no fault of the step.
  await done.catch((error: unknown) => {
    pass.halt(error);
    throw error;
  });
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}

/** Before the step is recorded as finished, so that a crash cannot lose it. */
async function continueOthers(pass: Pass): Promise<void> {
  for (const id of runsToContinue(pass.journal)) {
    await boardOf(pass)
      .continueRun(id)
      .catch((error: unknown) =>
        pass.notice(`Run ${id} waited for this, but could not continue: ${toErrorData(error).message}`),
      );
  }
}
