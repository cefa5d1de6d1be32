import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { badUsage, CairnError } from '../core/errors.ts';
import type { PassReason, RunOptions } from '../core/events.ts';
import { History } from '../core/history.ts';
import { canonical, digest, withUnixNewlines } from '../core/key.ts';
import type { Project } from '../core/project.ts';
import { fromJsonText, toJsonText } from '../core/result.ts';
import type { LoadedWorkflow, Workflow } from '../core/workflow.ts';
import { alreadyRunning, refuseCancelled } from '../engine/claim.ts';
import { Drive, type DriveRequest } from '../engine/drive.ts';
import { checkInput } from '../engine/invoke.ts';
import { storedFiles, storedValue } from '../formats/stored-source.ts';
import { Secrets } from '../process/secrets.ts';
import { boardOf } from '../steps/board/index.ts';
import { isSwitchedOn } from '../telemetry/switch.ts';
import { pathWithin } from '../workspace/paths.ts';
import { builtInName, isBuiltInName, packageDirOf, sourcePath } from '../workspace/shipped.ts';
import type { Context } from './context.ts';
import type { Found } from './find.ts';
import { prepare } from './prepare.ts';
import { addressOf } from './temporal/address.ts';

/** A request to start a run or to take one up again. It is plain data, so that a background process can be sent it. */
export interface Launch {
  id: string;
  /** A file or name. Without it, the run's own. */
  workflow?: string;
  input?: unknown;
  /** Words from the command line, and the flags that they might be misspellings of. */
  words?: { given: string[]; flags: string[] };
  options: RunOptions;
  /** It continues by itself, after a wait. */
  unattended?: boolean;
  /** A run that has this id already is left alone. */
  onlyIfNew?: boolean;
  /** Nobody is notified of it, and no telemetry is sent. */
  quiet?: boolean;
  redo?: string[];
  keepAll?: boolean;
}

type Earlier = Found & { history: History };

export async function launch(request: Launch, context: Context): Promise<Drive> {
  const isSent = !request.quiet && isSwitchedOn(context.store);
  const follow = isSent ? (await import('./telemetry/follow.ts')).follower(context.store) : undefined;
  const plan = await planLaunch(request, context);
  const address = addressOf({ ...plan.history.options, ...plan.options }, plan.project.config);
  if (address !== undefined || plan.history.options.temporal)
    await (await import('./temporal/coordinate.ts')).useWorkers(plan, address, context.store);
  const notifier =
    plan.project.config.notify && !request.quiet
      ? (await import('./notify/work.ts')).notifying(plan, context.store)
      : undefined;
  plan.observer = notifier?.observer ?? plan.observer;
  const { lastSeq } = plan.history;
  const drive = await Drive.start(plan);
  notifier?.guard(drive);
  follow?.(drive, lastSeq);
  context.onDrive?.(drive, plan.workflow);
  return drive;
}

/** Checks all that can be checked. Until this has passed, nothing runs and nothing is stored. */
export async function planLaunch(request: Launch, context: Context): Promise<DriveRequest> {
  const { id, words } = request;
  const project = await context.store.project();
  const secrets = new Secrets(project.env);
  const earlier = await findEarlier(id, context);
  if (earlier && request.onlyIfNew) throw new CairnError('RUN_EXISTS', `Run ${id} exists.`);
  const history = earlier?.history ?? new History();
  const reason: PassReason = earlier ? (request.unattended ? 'continue' : 'resume') : 'start';

  const { loaded, file } = await load(request, context, project, earlier, secrets);
  const { workflow, source } = loaded;
  // Loading it may have read a .env file.
  if (file !== undefined) secrets.learn(project.env);
  const options = { ...withAgentChange(request.options, history), file, packages: project.packages };
  // A run that continues in someone else's shell must keep its agent.
  if (!earlier && project.env.CAIRN_AGENT) options.agent ??= project.env.CAIRN_AGENT;
  if (!earlier) options.cwd = relative(project.root, project.cwd) || undefined;

  let given = request.input;
  if (loaded.takesArguments && given !== undefined) {
    throw badUsage(
      'A plain script has arguments, and no input.',
      'Give them after its name: `cairn run FILE -- ARGUMENT`.',
    );
  }
  if (words && loaded.takesArguments)
    options.argv = (await import('./input.ts')).scriptArguments(words.given, loaded, words.flags);
  else if (words) given = (await import('./input.ts')).withArguments(given, words.given, loaded, words.flags);
  const inputJson = toJsonText(given, 'input', { exact: false });
  const rawInput = earlier ? sameInput(earlier, workflow.meta.name, file, inputJson, secrets) : fromJsonText(inputJson);
  const input = await checkInput(workflow, rawInput).catch((error: CairnError) => {
    throw Object.assign(error, { place: error.place ?? (file && sourcePath(project.root, file)) });
  });

  const notices = await checkAgents(project, { ...history.options, ...options }, loaded, reason);
  const redo = earlier && request.redo && (await import('./redo.ts')).matchRedo(earlier.run, history, request.redo);
  const { dedicated, observer } = context;
  return {
    project,
    secrets,
    id,
    history,
    reason,
    options,
    redo,
    keepAll: request.keepAll,
    dedicated,
    observer,
    workflow,
    meta: workflow.meta,
    source,
    input,
    inputJson,
    journal: await context.store.journal(),
    prepare(pass) {
      boardOf(pass).continueRun = async (other) => (await import('./continue.ts')).continueRun(other, context);
      return prepare(pass, notices, dedicated);
    },
  };
}

async function findEarlier(id: string, { store }: Context): Promise<Earlier | undefined> {
  const journal = await store.journalIfAny();
  const run = journal?.run(id);
  if (!journal || !run) return undefined;
  if (run.owner) throw alreadyRunning(run);
  const history = journal.history(run);
  refuseCancelled(run, history);
  return { journal, run, history };
}

async function load(
  request: Launch,
  context: Context,
  project: Project,
  earlier: Earlier | undefined,
  secrets: Secrets,
) {
  const handedIn = request.workflow === undefined ? context.workflows?.get(request.id) : undefined;
  if (handedIn) return { loaded: fromProgram(handedIn), file: request.options.file };

  const ownFile = earlier?.history.options.file;
  if (request.workflow === undefined && ownFile === undefined) {
    throw new CairnError('NO_SOURCE', `Run ${request.id} was started by a program, which alone has its workflow.`, {
      hint: `Run that program again, or name the workflow's file: \`cairn run FILE --id ${request.id}\`.`,
    });
  }
  const [{ findWorkflow }, { loadWorkflow }, { SourceFiles }, { lockedEntries }] = await Promise.all([
    import('../formats/catalog.ts'),
    import('../formats/load.ts'),
    import('../formats/source-files.ts'),
    import('../formats/package/lock.ts'),
  ]);
  const packages = earlier ? earlier.history.options.packages : lockedEntries(project.root);
  if (Object.keys(packages ?? {}).length > 0) project.packages = packages;
  const path =
    request.workflow === undefined ? sourcePath(project.root, ownFile!) : findWorkflow(request.workflow, project);
  // An upgrade must not change a built-in's prompts under a run that has paid for their answers.
  const isPinned = request.unattended || (request.workflow === undefined && isBuiltInName(ownFile));
  const stored = earlier && isPinned ? storedFiles(earlier.journal, earlier.history, secrets, '') : undefined;
  if (!stored && !existsSync(path) && !packageDirOf(path)) {
    throw new CairnError('NO_SOURCE', `The workflow of run ${request.id} is no longer at ${path}.`, {
      hint: `Restore it, or give its new place: \`cairn run FILE --id ${request.id}\`.`,
    });
  }
  return {
    loaded: await loadWorkflow(path, new SourceFiles(project.root, stored), project),
    file: inProject(project.root, path),
  };
}

/** A path that holds if the project is moved. */
export function inProject(root: string, path: string): string {
  return builtInName(path) ?? pathWithin(root, path) ?? path;
}

function fromProgram(workflow: Workflow): LoadedWorkflow {
  const { definedIn, run } = workflow;
  const text = definedIn !== undefined && existsSync(definedIn) ? readFileSync(definedIn, 'utf8') : '';
  return { workflow, source: { hash: digest(canonical([text, run], withUnixNewlines)) } };
}

/** Naming an agent ends a simulation, and drops a model that was chosen for another agent. */
function withAgentChange(changes: RunOptions, { options: earlier, simulated }: History): RunOptions {
  const isAnother = changes.agent !== undefined && changes.agent !== earlier.agent;
  const mayTurnReal = simulated && !changes.mock && (changes.agent !== undefined || changes.mock === false);
  return {
    ...(changes.agent !== undefined && { mock: undefined }),
    ...(isAnother && earlier.agent !== undefined && { model: undefined }),
    // Waving gates through in a rehearsal is no yes to the real thing.
    ...((changes.confirm || changes.autoConfirmAll) && { confirmedBy: undefined }),
    ...(mayTurnReal && { confirm: undefined, autoConfirmAll: undefined }),
    ...changes,
  };
}

function sameInput(
  { journal, run, history }: Earlier,
  name: string,
  file: string | undefined,
  inputJson: string | undefined,
  secrets: Secrets,
): unknown {
  const conflict = (what: string) =>
    new CairnError('RUN_CONFLICT', `Run ${run.id} exists, with ${what}.`, {
      hint: `Choose another id, or take that run up with \`cairn resume ${run.id}\`.`,
    });
  const stored = storedValue(journal, history.created!, secrets);
  // A workflow may be renamed or moved. One that is both is another workflow.
  const isSameFile = file !== undefined && file === history.options.file;
  if (name !== history.workflow && !isSameFile) throw conflict(`the workflow ${history.workflow}`);
  if (inputJson !== undefined && canonical(fromJsonText(inputJson)) !== canonical(stored))
    throw conflict('other input');
  return stored;
}

/** Gives what a person should be told about the agents before they start. */
async function checkAgents(
  project: Project,
  options: RunOptions,
  { calls = [] }: LoadedWorkflow,
  reason: PassReason,
): Promise<string[]> {
  const { env, config } = project;
  // A run of plain functions should not pay for loading the agents.
  if (calls.length === 0 && !options.agent && !env.CAIRN_AGENT && !env.CAIRN_STEP && !config.requiredEnv) return [];
  return (await import('../steps/agent/preflight.ts')).preflight(project, options, calls, {
    // Agents are installed where they run.
    isNew: reason === 'start' && addressOf(options, config) === undefined,
  });
}
