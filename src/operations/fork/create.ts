import { join, resolve } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Fork, RunEvent, StoredEvent } from '../../core/events.ts';
import type { History, StepRecord } from '../../core/history.ts';
import { isRecord, type Json } from '../../core/json.ts';
import type { Run } from '../../journal/journal.ts';
import { forkPaths } from '../../steps/worktree/fork.ts';
import { Checkout } from '../../workspace/checkout.ts';
import { FORK_BRANCHES } from '../../workspace/merge.ts';
import { pathWithin, portablePath } from '../../workspace/paths.ts';
import { type Repository, toSlug } from '../../workspace/repository.ts';
import { RunRefs } from '../../workspace/run-refs.ts';
import { repositoryOf } from '../changes/work.ts';
import type { Store } from '../context.ts';
import { findStep, type Found, observe } from '../find.ts';
import { PROJECT } from '../prepare.ts';
import { type ForkPoint, forkPoint } from './point.ts';

type Entry = [event: RunEvent, value?: string];

/** Stores a run whose first pass consists of the reused steps. It has its own copy of all that it needs. */
export async function createFork(original: Found, reference: string, id: string, store: Store) {
  const { journal } = original;
  const history = observe(original);
  const from = findStep(original.run, history, reference);
  const point = forkPoint(original, history, from);
  const repository = await repositoryOf(history, store);
  const runDir = journal.dirOf(original.run);
  const start =
    point.state ??
    history.fork?.start ??
    (await new Checkout(repository, repository.top, join(runDir, 'scratch')).capture());
  const base = await repository.adopt(start, join(runDir, 'objects'));
  const isReused = new Set(point.kept);
  const fork: Fork = {
    run: original.run.id,
    stepKey: from.key,
    start,
    base,
    prefix: repository.prefix,
    branch: await freeBranch(repository, id),
    warnings: warnings(point),
    afterOnce:
      history.fork?.afterOnce ||
      [...history.steps.values()].some((step) => step.info.once && step.attempts > 0 && !isReused.has(step)),
  };

  const run = await journal.database.transaction(() => {
    if (journal.run(id)) throw exists(id);
    const created = journal.createRun(id);
    const moved = pathMover(original, history, created, fork, repository, store);
    const entries = [...opening(original, history, fork), ...copies(original, point, moved)];
    for (const [event, value] of entries) journal.append(created, event, value);
    return created;
  });
  const refs = new RunRefs(repository, run);
  await refs.inherit(new RunRefs(repository, original.run), base);
  return { run, refs };
}

function opening({ journal }: Found, { created, roots, options, sources }: History, fork: Fork): Entry[] {
  const copy = (stored: StoredEvent): Entry => {
    const { seq, at: _at, ...event } = stored;
    return [event, journal.value(seq)];
  };
  return [
    copy(created!),
    [{ type: 'run.forked', fork, roots: [...roots] }],
    [{ type: 'pass.started', reason: 'start', root: [...roots].at(-1)!, options }],
    ...[...sources.values()].map(copy),
  ];
}

/** They come without usage, attempts and agents' sessions, so the fork neither pays for them nor goes on in them. */
function copies({ journal, run }: Found, { kept, earlier }: ForkPoint, moved: (hashes: Json) => Json): Entry[] {
  const checkpoints = new Map<string, Json>();
  for (const event of earlier) {
    if (event.type === 'wait.opened' && event.wait.files) checkpoints.set(event.key, event.wait.files);
    if (event.type === 'attempt.noted' && event.checkpoint !== undefined) checkpoints.set(event.key, event.checkpoint);
  }
  const checkpointOf = ({ key, info }: StepRecord) => {
    const checkpoint = info.kind === 'agent' ? undefined : checkpoints.get(key);
    return info.kind === 'wait' && checkpoint ? moved(checkpoint) : checkpoint;
  };
  return kept.flatMap((step): Entry[] => {
    const { key, info, agent, model, requestSeq = 0 } = step;
    const { seq, error, setback, wrote, after, ms, reusedFrom = run.id } = step.result!;
    const value = journal.value(seq);
    // Entries of the original's own board are out of the fork's sight, so it writes its own.
    if (info.kind === 'board' && JSON.parse(value ?? '{}').scope === 'run') return [];
    const outcome = { error, setback, wrote, after: info.workspace === PROJECT ? undefined : after, ms, reusedFrom };
    return [
      [{ type: 'step.asked', key, step: { ...info, continued: undefined } }, journal.value(requestSeq)],
      [{ type: 'attempt.noted', key, agent, model, checkpoint: checkpointOf(step) }],
      [{ type: 'step.finished', key, ...outcome }, value],
    ];
  });
}

/** A gate's files are now those of the fork. */
function pathMover(original: Found, history: History, run: Run, fork: Fork, { top }: Repository, { root }: Store) {
  const { journal } = original;
  const oldTop = history.fork ? forkPaths(journal.dirOf(original.run), history.fork).top : top;
  const move = (path: string) => {
    const inside = pathWithin(oldTop, resolve(root, path));
    if (inside === undefined) return path;
    return portablePath(root, join(forkPaths(journal.dirOf(run), fork).top, inside));
  };
  return (hashes: Json): Json =>
    isRecord(hashes) ? Object.fromEntries(Object.entries(hashes).map(([path, hash]) => [move(path), hash])) : hashes;
}

function warnings({ state, midway }: ForkPoint): string[] {
  const texts = midway.map(
    ({ info }) => `"${info.label}" was still at work then. It runs again, on files that may hold part of its edits.`,
  );
  if (!state) texts.push('The run never looked at its files, so the fork cannot have them as they were then.');
  return texts;
}

async function freeBranch(repository: Repository, id: string): Promise<string> {
  const name = FORK_BRANCHES + toSlug(id);
  return (await repository.resolve(`refs/heads/${name}`)) ? `${name}-${Date.now().toString(36)}` : name;
}

function exists(id: string): CairnError {
  return new CairnError('RUN_CONFLICT', `Run ${id} exists.`, {
    hint: `Choose another id, or take that run up with \`cairn resume ${id}\`.`,
  });
}
