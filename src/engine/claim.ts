import { CairnError } from '../core/errors.ts';
import type { PassReason, RunEvent, RunOptions } from '../core/events.ts';
import type { History } from '../core/history.ts';
import type { Project } from '../core/project.ts';
import type { Source, WorkflowMeta } from '../core/workflow.ts';
import type { Journal, Run } from '../journal/journal.ts';
import type { Owner } from '../journal/owner.ts';
import type { Secrets } from '../process/secrets.ts';

export interface Claim {
  project: Project;
  journal: Journal;
  secrets: Secrets;
  id: string;
  /** What the caller has read of the run, which is nothing for a new one. It is brought up to date. */
  history: History;
  meta: WorkflowMeta;
  source: Source;
  inputJson: string | undefined;
  reason: PassReason;
  /** Changes to the options of the last pass. An `undefined` value drops that option. */
  options: RunOptions;
  /** The keys of steps to run again. */
  redo?: string[];
}

/** Makes `owner` the run's one owner and opens a pass, creating the run if it is new. */
export function claim(request: Claim, owner: Owner): Promise<Run> {
  const { journal, id, history } = request;
  return journal.database.transaction(() => {
    const run = journal.run(id) ?? journal.createRun(id);
    const isSameRun = history.created !== undefined || journal.lastSeq(run) === 0;
    journal.catchUp(run, history);
    refuseCancelled(run, history);
    if (!isSameRun || (run.owner && run.owner.token !== owner.token)) throw alreadyRunning(run);
    journal.setOwner(run, owner);
    for (const [event, value] of openingEvents(request)) history.apply(journal.append(run, event, value));
    return run;
  });
}

export function openingEvents(request: Claim): [RunEvent, string?][] {
  const { project, secrets, history, meta, source, inputJson, reason, redo } = request;
  const events: [RunEvent, string?][] = [];
  if (!history.created) {
    const { name: workflow, version } = meta;
    const created: RunEvent = { type: 'run.created', workflow, version, secrets: secrets.namesIn(inputJson ?? '') };
    events.push([created, inputJson && secrets.maskJson(inputJson)]);
  }
  const options = { ...history.options, ...request.options };
  if (request.options.argv) {
    options.argvSecrets = secrets.namesIn(request.options.argv.join('\n'));
    options.argv = request.options.argv.map((word) => secrets.mask(word));
  }
  events.push([{ type: 'pass.started', reason, root: project.root, options, redo }]);
  if (history.sources.get('')?.hash !== source.hash) events.push(sourceEvent('', source, secrets));
  return events;
}

export function sourceEvent(name: string, { hash, files }: Source, secrets: Secrets): [RunEvent, string?] {
  const json = files && JSON.stringify(files);
  return [{ type: 'source.changed', name, hash, secrets: secrets.namesIn(json ?? '') }, json && secrets.maskJson(json)];
}

export function refuseCancelled(run: Run, history: History): void {
  if (history.status !== 'cancelled') return;
  throw new CairnError('RUN_CANCELLED', `Run ${run.id} was cancelled, and so cannot be resumed.`, {
    hint: 'Start a new run, under another id.',
  });
}

export function alreadyRunning({ id, owner }: Run): CairnError {
  return new CairnError(
    'RUN_ACTIVE',
    `Run ${id} is being driven by ${owner ? `process ${owner.pid}` : 'another process'}.`,
    {
      hint: `Follow it with \`cairn wait ${id}\`, or end it with \`cairn cancel ${id}\`.`,
    },
  );
}
