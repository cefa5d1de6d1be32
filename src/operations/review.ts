import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isUtf8 } from 'node:buffer';
import { join, resolve, sep } from 'node:path';
import { CairnError } from '../core/errors.ts';
import type { History, StepRecord } from '../core/history.ts';
import { Secrets } from '../process/secrets.ts';
import type { RunRecord } from '../reports/record.ts';
import { changedFiles } from '../workspace/fingerprints.ts';
import type { Store } from './context.ts';
import type { Found } from './find.ts';
import { isOfProject } from './remote.ts';

const MAX_FILES = 50;
const MAX_FILE_BYTES = 512 * 1024;
const MAX_CHECKS = 10;
const OUTPUT_SHOWN = 4000;

/** Where a wait stands: what tells a reader that the content on show is no longer what would be decided. */
export function stateOfWait(step: StepRecord, history: History, { root }: Store) {
  const { key, wait } = step;
  if (!wait) {
    throw new CairnError('UNKNOWN_STEP', `Step "${step.info.label}" has waited for nothing.`, {
      hint: 'GET /waits lists the open waits.',
    });
  }
  const isOpen = history.waiting.has(step);
  const isAskedAnew = (other: StepRecord) =>
    other.wait!.label === wait.label && other.info.item === step.info.item && other.bornPass > step.seenPass;
  return {
    stepKey: key,
    hash: wait.hash,
    isOpen,
    decision: wait.decision ?? null,
    changedFiles: isOpen ? changedFiles(root, wait.files ?? {}) : [],
    /** The open wait that has taken its place, with other content. */
    replacedBy: wait.decision ? null : ([...history.waiting].find(isAskedAnew)?.key ?? null),
  };
}

/** All that a person needs in order to decide. */
export function reviewOf(step: StepRecord, record: RunRecord, found: Found, store: Store) {
  const { history } = record;
  // Read before they are compared, so that a file which is not reported as changed is shown as it was hashed.
  const shown = history.waiting.has(step) ? filesOf(Object.keys(step.wait!.files ?? {}), found, store) : [];
  return {
    ...stateOfWait(step, history, store),
    runId: record.runId,
    workflow: history.workflow,
    simulated: history.simulated,
    item: step.info.item ?? null,
    wait: step.wait!,
    files: shown,
    checks: commandsBefore(step, history).map((command) => {
      const { stdout = '', stderr = '', exitCode = null } = Object(record.resultOf(command));
      const { error, setback } = command.result!;
      return {
        stepKey: command.key,
        label: command.info.label,
        passed: !error && !setback && !exitCode,
        output: (error?.message ?? [stdout, stderr].filter(Boolean).join('\n')).slice(-OUTPUT_SHOWN),
      };
    }),
  };
}

/** The commands that led straight up to a step, with no other kind of step between. */
function commandsBefore(step: StepRecord, history: History): StepRecord[] {
  const reached = new Set([step]);
  for (const { info } of reached) {
    const joins = typeof info.joins === 'string' ? history.steps.get(info.joins)?.info.joins : info.joins;
    for (const key of [info.follows, ...(Array.isArray(joins) ? joins : [])]) {
      const earlier = history.steps.get(key!);
      if (earlier?.info.kind === 'exec' && earlier.result && reached.size <= MAX_CHECKS) reached.add(earlier);
    }
  }
  return [...reached].slice(1).reverse();
}

/** Each has its `text`, or why it has none. */
function filesOf(paths: string[], { journal, run }: Found, store: Store) {
  const secrets = new Secrets(store.env);
  const worktrees = join(journal.dirOf(run), 'worktrees', sep);
  const files: { path: string; text?: string; omitted?: string }[] = [];
  const add = (path: string, isInside = false): unknown => {
    const file = resolve(store.root, path);
    const omit = (omitted: string) => files.push({ path, omitted });
    if (!existsSync(file)) return omit('There is no such file.');
    if (isInside && lstatSync(file).isSymbolicLink()) return omit('It is a link.');
    if (!isOfProject(file, store) && !realpathSync(file).startsWith(worktrees))
      return omit('It is outside the project.');
    const stat = statSync(file);
    if (stat.isDirectory()) {
      for (const name of readdirSync(file).sort()) {
        if (files.length >= MAX_FILES) return omit(`It has more files than the ${MAX_FILES} that are shown.`);
        if (name !== '.git' && name !== '.cairn') add(`${path}/${name}`, true);
      }
      return;
    }
    if (files.length >= MAX_FILES || stat.size > MAX_FILE_BYTES) return omit('It is too much to show here.');
    const bytes = stat.isFile() && readFileSync(file);
    return bytes && isUtf8(bytes) ? files.push({ path, text: secrets.mask(String(bytes)) }) : omit('It is no text.');
  };
  for (const path of paths) add(path);
  return files;
}
