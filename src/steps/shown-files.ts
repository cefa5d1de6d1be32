import type { StepRecord } from '../core/history.ts';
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
export function watchFiles(pass: Pass, gate: StepRecord): void {
  const files = expectedFiles(gate);
  if (Object.keys(files).length > 0) watchedOf(pass).set(gate.key, files);
}

/** A later gate on the same files takes them over. */
export function releaseFiles(pass: Pass, paths: readonly string[]): void {
  for (const [key, files] of watchedOf(pass)) {
    const kept = Object.entries(files).filter(([path]) => !paths.includes(path));
    if (kept.length < Object.keys(files).length) expect(pass, key, Object.fromEntries(kept));
  }
}

const watchedOf = perPass((pass) => {
  pass.beforeResult.add(afterStep);
  return new Map<string, FileHashes>();
});

function afterStep({ pass }: Task): void {
  for (const [key, files] of watchedOf(pass)) {
    if (changedFiles(pass.project.root, files).length === 0) continue;
    const isOurDoing = [...pass.tasks].some(({ hasStarted, info }) => hasStarted && info.kind !== 'wait');
    if (isOurDoing) expect(pass, key, hashFiles(pass.project.root, Object.keys(files)));
    else pass.startOver();
  }
}

function expect(pass: Pass, key: string, files: FileHashes): void {
  watchedOf(pass).set(key, files);
  pass.append({ type: 'attempt.noted', key, checkpoint: files });
}

function expectedFiles({ checkpoint, wait }: StepRecord): FileHashes {
  return (checkpoint as FileHashes | undefined) ?? wait?.files ?? {};
}

function wasCutOffAfter({ history }: Pass, gate: StepRecord): boolean {
  return [...history.steps.values()].some(({ result, startedAt = 0 }) => !result && startedAt >= gate.result!.at);
}
