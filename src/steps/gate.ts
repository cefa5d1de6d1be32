import { resolve } from 'node:path';
import { CairnError, hasCode } from '../core/errors.ts';
import type { Decision } from '../core/events.ts';
import type { Json } from '../core/json.ts';
import { fromJsonText, toJsonText } from '../core/result.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import type { Pass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import { waitOn, type WaitRequest } from '../engine/wait.ts';
import { changedFiles, hashFiles } from '../workspace/fingerprints.ts';
import { portablePath } from '../workspace/paths.ts';
import { haveChanged, releaseFiles, watchFiles } from './shown-files.ts';
import { expired, isRehearsal, performWait, type WaitOptions } from './waiting.ts';
import type { Change } from './worktree/index.ts';

export interface GateOptions extends Omit<WaitOptions, 'label'> {
  /** What the person decides on: a text, or any JSON. */
  proposal?: unknown;
  /** Files or folders whose exact bytes the decision covers, relative to the workspace. */
  files?: readonly string[];
  /** What `worktree` gave. Its diff is shown. */
  change?: Pick<Change, 'name' | 'base' | 'commit'>;
}

export type Approval = Omit<Decision, 'choice' | 'value'>;

export interface GateRules {
  /** Further names by which `--confirm` covers it. */
  aliases?: readonly string[];
  /** Shown in place of the label, and no part of the key: a fork names its own branch, and keeps an earlier yes. */
  title?: string;
  /** No flag can pass it. */
  manual?: boolean;
}

/** A person said no. */
export class Rejected extends CairnError {
  readonly note: string | undefined;
  readonly actor: string;

  constructor({ message, hint, place, details, stepKey }: CairnError) {
    super('REJECTED', message, { hint, place, details, stepKey, name: 'Rejected' });
    ({ note: this.note, actor: this.actor } = details as unknown as Approval);
  }
}

const OPTIONS = ['phase', 'timeout', 'signal', 'proposal', 'files', 'change'];

/** Returns on a yes and throws `Rejected` on a no, so that ignoring its result cannot bypass it. */
export function approve(label: string, options?: GateOptions): Promise<Approval> {
  return gate(label, options);
}

export async function gate(label: string, options: GateOptions = {}, rules: GateRules = {}): Promise<Approval> {
  const branch = Branch.current('approve()');
  const {
    pass,
    setting: { workspace },
  } = branch;
  const { root } = pass.project;
  checkOptions('approve()', options, OPTIONS);
  const { proposal: given, files = [], change, ...waitOptions } = options;
  expect(typeof label === 'string' && label !== '', "A gate's label", 'a text', label);
  expect(Array.isArray(files) && files.every((file) => typeof file === 'string'), 'files', 'a list of paths', files);

  const proposal = (fromJsonText(toJsonText(given, 'proposal', { exact: false })) ?? null) as Json;
  const paths = files.map((file) => portablePath(root, resolve(workspace.dir, file)) || '.');
  // There the engine knows the files' state, and asks again when it is another.
  const isInWorktree = paths.length > 0 && workspace.state !== undefined;
  const simulated = isRehearsal(pass);
  const { title = label } = rules;
  const request = {
    kind: 'gate',
    label: title,
    proposal,
    choices: ['approve', 'reject'],
    preset: presetFor(pass, label, rules),
  };
  try {
    return await performWait<Approval>(branch, {
      identity: [
        'gate',
        label,
        proposal,
        paths.map((path) => resolve(root, path)),
        simulated,
        change && [change.base, change.commit],
      ],
      title,
      options: waitOptions,
      simulated,
      files: isInWorktree ? { workspace, readOnly: false } : undefined,
      isStale: (_since, record) => !isInWorktree && haveChanged(pass, record),
      async settle(task, until) {
        if (isInWorktree) await workspace.ready!(task);
        const shown = change ? await (await import('./worktree/diff.ts')).withDiff(pass, change, proposal) : proposal;
        return decide(task, { ...request, proposal: shown, until }, paths);
      },
      onHandBack: (record) => isInWorktree || watchFiles(branch, record),
    });
  } catch (error) {
    throw hasCode(error, 'REJECTED') ? new Rejected(error as CairnError) : error;
  }
}

/** Asks until there is a decision on the files as they are. */
async function decide(task: Task, request: WaitRequest & { label: string }, paths: string[]): Promise<Approval> {
  const { pass, key } = task;
  const { root } = pass.project;
  const isFirstTime = !pass.history.steps.get(key)?.wait && !pass.history.steps.get(key)?.attempts;
  const missing = paths.filter((path) => hashFiles(root, [path])[path] === null);
  if (isFirstTime && missing.length > 0) {
    throw new CairnError(
      'FILE_MISSING',
      `The gate "${request.label}" cannot show ${missing.join(', ')}: there is no such file.`,
      {
        hint: 'Check that an earlier step writes it, and that the path is relative to the workspace.',
      },
    );
  }
  releaseFiles(pass, paths);
  for (;;) {
    const files = hashFiles(root, paths);
    const isOutdated = () => changedFiles(root, files).length > 0;
    const decision = await waitOn(task, paths.length > 0 ? { ...request, files, poll: isOutdated } : request);
    if (!decision && Date.now() >= (task.record.wait!.until ?? Infinity)) throw expired(request.label);
    if (!decision || isOutdated()) continue;

    const { actor, note, at, via } = decision;
    if (decision.choice === 'approve') return { actor, note, at, via };
    throw new CairnError('REJECTED', `${actor} rejected "${request.label}"${note ? `: ${note}` : '.'}`, {
      hint: `The decision stands on resume. To ask again: \`cairn resume ${pass.run.id} --redo ${key}\`.`,
      details: { actor, note, at },
    });
  }
}

function presetFor(
  { history: { options }, project }: Pass,
  label: string,
  { aliases = [], title = label, manual }: GateRules,
): WaitRequest['preset'] {
  const isListed = [label, title, ...aliases].some((name) => options.confirm?.includes(name));
  if (manual || !(isListed || options.autoConfirmAll)) return undefined;
  return {
    choice: 'approve',
    actor: options.confirmedBy ?? project.env.USER ?? 'unknown',
    via: isListed ? '--confirm' : '--auto-confirm-all',
  };
}
