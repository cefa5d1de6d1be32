import type { StepRecord } from '../core/history.ts';
import type { Branch } from '../engine/branch.ts';
import { type Pass, perPass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import { changedFiles, type FileHashes, hashFiles } from '../workspace/fingerprints.ts';

/**
 * A decision holds while the gate's files are as the run left them. The steps after it may change them, and the
 * gate's checkpoint follows that. Any other change means that the person is asked again.
 */
export function haveChanged(pass: Pass, gate: StepRecord): boolean {
  const expected = expectedFiles(gate);
  const changed = changedFiles(pass.project.root, expected);
  // A step that was cut off may have moved the file, and nothing unapproved can come of one that is gone.
  const isExcused = (path: string) => hashFiles(pass.project.root, [path])[path] === null && wasCutOffAfter(pass, gate);
  return !changed.every(isExcused);
}

/** Follows the files of a gate that has been decided, from now to the end of the pass. */
export function watchFiles(branch: Branch, gate: StepRecord): void {
  const { pass } = branch;
  const files = expectedFiles(gate);
  if (Object.keys(files).length > 0) watchesOf(pass).add({ key: gate.key, files, branch, turn: pass.turns.taken });
}

/** A later gate on the same files takes them over. */
export function releaseFiles(pass: Pass, paths: readonly string[]): void {
  if (paths.length === 0) return;
  for (const watch of watchesOf(pass)) {
    if (!paths.some((path) => path in watch.files)) continue;
    expect(pass, watch, Object.fromEntries(Object.entries(watch.files).filter(([path]) => !paths.includes(path))));
  }
}

interface Watch {
  key: string;
  files: FileHashes;
  /** Where and when the decision reached the workflow. */
  branch: Branch;
  turn: number;
}

const watchesOf = perPass((pass) => {
  pass.beforeResult.add(afterStep);
  return new Set<Watch>();
});

function afterStep({ pass, branch }: Task): void {
  for (const watch of watchesOf(pass)) {
    const isGated = (other: Branch) => other.comesAfter(watch.branch, watch.turn);
    if (!isGated(branch) || changedFiles(pass.project.root, watch.files).length === 0) continue;
    const isTheirDoing = [...pass.tasks].some(
      (task) => task.hasStarted && task.info.kind !== 'wait' && isGated(task.branch),
    );
    if (isTheirDoing) expect(pass, watch, hashFiles(pass.project.root, Object.keys(watch.files)));
    else pass.startOver();
  }
}

function expect(pass: Pass, watch: Watch, files: FileHashes): void {
  watch.files = files;
  pass.append({ type: 'attempt.noted', key: watch.key, checkpoint: files });
}

function expectedFiles({ checkpoint, wait }: StepRecord): FileHashes {
  return (checkpoint as FileHashes | undefined) ?? wait?.files ?? {};
}

function wasCutOffAfter({ history }: Pass, gate: StepRecord): boolean {
  return [...history.steps.values()].some(({ result, startedAt = 0 }) => !result && startedAt >= gate.result!.at);
}
