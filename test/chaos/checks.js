// The promises, judged by the ledger and by git. Nothing here reads the journal.
import { execFileSync } from 'node:child_process';

export class Broken extends Error {
  constructor(promise, detail) {
    super(`${promise}: ${detail}`);
    this.promise = promise;
  }
}

/** Holds at every moment, whether or not the run has ended. */
export function checkLedger(ledger, { steps }) {
  const kinds = new Map(steps.map(({ name, kind }) => [name, kind]));
  const handed = new Map();
  const begun = new Set();
  const allowed = new Set();
  const recorded = new Set();
  for (const [what, name, stamp] of ledger) {
    if (what === 'began' && handed.has(name)) throw new Broken('repeated', `${name} began after it had finished`);
    if (what === 'began' && kinds.get(name) === 'once' && begun.has(name))
      throw new Broken('repeated', `${name} began again with nobody's leave`);
    if (what === 'began') begun.add(name);
    if (what === 'retry') begun.delete(name);
    if (what === 'yes') allowed.add(name);
    if (what === 'recorded') recorded.add(name);
    if (what === 'asked' && recorded.has(name)) throw new Broken('lost', `${stamp} was asked again after its answer`);
    if (what !== 'got') continue;
    if (stamp === 'passed' && !allowed.has(name)) throw new Broken('ungated', `${name} was passed without a yes`);
    if ((handed.get(name) ?? stamp) !== stamp)
      throw new Broken('lost', `${name} gave ${handed.get(name)}, and later ${stamp}`);
    handed.set(name, stamp);
  }
}

/** Holds at every moment too. */
export function checkBranch(project, ledger, { steps }) {
  const names = (kind) => new Set(ledger.filter(([what]) => what === kind).map(([, name]) => name));
  const landed = project.git('log', '--format=%s', 'main').split('\n');
  for (const { name, gated } of steps.filter(({ kind }) => kind === 'landing')) {
    const times = landed.filter((subject) => subject === name).length;
    if (times > 1) throw new Broken('landed twice', `${name} is on the branch ${times} times`);
    if (times > 0 && gated && !names('yes').has(name)) throw new Broken('ungated', `${name} landed without a yes`);
  }
  // The reflog has every commit that the branch has stood on, however briefly.
  for (const commit of project.git('log', '--walk-reflogs', '--format=%H', 'main').split('\n').slice(0, -1))
    if (!names('checked').has(filesOf(project, commit)))
      throw new Broken('unchecked', `the branch moved to ${commit}, whose files passed no check`);
}

/** For a run that has succeeded: all that was handed out is in the output and in the files. */
export function checkEnd(project, ledger, { steps }, output) {
  const expect = (name, found, wanted) => {
    if (found !== wanted) throw new Broken('lost', `${name} is ${found}, and should be ${wanted}`);
  };
  const handed = new Map(ledger.filter(([what]) => what === 'got').map(([, name, stamp]) => [name, stamp]));
  const inFile = (name) => project.lines(`${name}.txt`).join() || 'missing';
  const uncommitted = [];
  for (const { kind, name, actions, broken, gated, answer } of steps) {
    expect(`the output of ${name}`, output[name] ?? 'missing', handed.get(name));
    if (kind === 'gate') expect(name, output[name], answer === 'yes' ? 'passed' : 'refused');
    if (['agent', 'command', 'once'].includes(kind) && actions.includes('write')) {
      expect(`the file of ${name}`, inFile(name), output[name]);
      uncommitted.push(`?? ${name}.txt`);
    }
    if (kind !== 'landing') continue;
    const lands = !broken && (!gated || answer === 'yes');
    for (const part of [`${name}.a`, `${name}.b`])
      expect(`the file of ${part}`, inFile(part), lands ? output[part] : 'missing');
    const shared = project.lines('shared').filter((line) => line === name).length;
    expect(`the count of ${name} in the shared file`, shared, Number(lands && actions.includes('share')));
    if (lands) expect(`the commit of ${name}`, project.git('log', '-1', '--format=%s', output[name]), name);
  }
  expect("git's status", project.git('status', '--porcelain'), uncommitted.sort().join('\n'));
  project.git('fsck', '--no-dangling');
  const folders = project.git('worktree', 'list').split('\n').slice(1);
  if (folders.length > 0) throw new Broken('litter', `a worktree is left: ${folders[0]}`);
}

const filesAt = new Map();

/** The digest that a check writes in the ledger, from a commit in place of a folder. */
function filesOf({ dir, env, git }, commit) {
  if (!filesAt.has(commit)) {
    const lines = git('grep', '', commit).replaceAll(`${commit}:`, './').split('\n').sort();
    const input = `${lines.join('\n')}\n`;
    filesAt.set(commit, execFileSync('git', ['hash-object', '--stdin'], { cwd: dir, env, input }).toString().trim());
  }
  return filesAt.get(commit);
}
