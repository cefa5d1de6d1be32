import { resolve } from 'node:path';
import { CairnError, hasCode } from '../core/errors.ts';
import type { RunOptions } from '../core/events.ts';
import { canonical } from '../core/key.ts';
import { loadProfile } from '../executors/profile-file.ts';
import { realPathWithin } from '../workspace/inside.ts';
import { pathWithin } from '../workspace/paths.ts';
import { builtInName, packageDirOf, sourcePath } from '../workspace/shipped.ts';
import type { Context, Remote, Right, Store } from './context.ts';
import { findRun } from './find.ts';
import type { Operation } from './operation.ts';

type Input = Record<string, unknown>;

const PROGRAM_AGENT = /^\s*(?:command|acp):/;
const COMMAND_INPUTS = ['check', 'publish'];
const CAPS = ['maxAgents', 'maxCost', 'maxTokens', 'maxTime'] as const;
const OTHER_WORK = ['redo', 'from', 'workflow', 'agent', 'model'];
const NOT_THE_PROJECTS = /(?:^|\/)(?:\.git|\.cairn|node_modules)(?:\/|$)/i;

/**
 * Holds a remote caller to its rights and to the project, and gives the input to go on with. It goes by the names of
 * fields, which mean the same in every operation, so a new operation is guarded without a word here.
 */
export async function admit(name: string, { needs, fields }: Operation, input: Input, context: Context) {
  const { store } = context;
  const remote = context.remote!;
  if (!needs) throw forbidden(`${name} cannot be asked for from afar.`, 'Give the command in a terminal.');
  demand(remote, needs, name);
  checkConfirmations(input, remote);
  if (input.output !== undefined)
    throw forbidden('A remote caller cannot have a file written.', 'Leave out `output`: the result has the text.');
  // The project's Temporal key would go to that address, and a person's files to the remote.
  if (input.temporal !== undefined || input.pushUncommitted)
    throw forbidden('A remote caller cannot choose where steps and files go.', 'Set `temporal` in cairn.config.json.');
  // The caller could then sign events that give any input, and no guard would see it.
  if (Object(input.map).length > 0)
    throw forbidden('A remote caller cannot map events to inputs.', 'Create this routine in a terminal.');

  refusePrograms([input.agent, input.using, input.input, ...((input.arguments ?? []) as string[]).map(valueOfWord)]);
  for (const path of [input.sandbox, input.profile, input.path, input.file]) checkPath(path, store);
  if (input.suite !== undefined) checkPath(resolve(store.root, 'evals', String(input.suite)), store);
  const workflow = input.workflow ?? (await workflowShown(input, store));
  if (typeof workflow === 'string' && builtInName(await checkWorkflow(workflow, store)))
    checkBuiltInInput(input, store);
  if ('sandbox' in fields) await checkEarlierRun(name, input, store, remote);

  const signed = ['actor', 'author'].filter((field) => field in fields && needs !== 'read' && remote.name);
  return { ...input, ...Object.fromEntries(signed.map((field) => [field, remote.name])) };
}

export function demand({ rights }: Remote, right: Right, action: string): void {
  if (rights.includes(right)) return;
  throw forbidden(
    `${action} needs the right \`${right}\`, which this caller lacks.`,
    'Ask the person who runs the project to do it, or for a token with that right.',
  );
}

/** A person who waved gates through did so for the work that they set going, and for no other. */
export function checkConfirmations({ confirm, autoConfirmAll }: RunOptions, remote: Remote): void {
  if (autoConfirmAll || confirm?.length) demand(remote, 'approve', 'Work whose gates are passed by flag');
}

/** Links are followed. What lies outside is refused alike whether it exists or not. */
export function isOfProject(path: string, { root }: Store): boolean {
  const isOwn = (route?: string) => route !== undefined && !NOT_THE_PROJECTS.test(route);
  return isOwn(pathWithin(root, path)) && isOwn(realPathWithin(root, path));
}

function checkPath(path: unknown, store: Store): void {
  if (typeof path !== 'string') return;
  if ([store.cwd, store.root].every((folder) => isOfProject(resolve(folder, path), store))) return;
  throw forbidden(`"${path}" is no file of the project.`, 'Name one inside it, and not by a link that leads out.');
}

async function checkWorkflow(reference: string, store: Store): Promise<string> {
  const { findWorkflow, looksLikeWorkflow } = await import('../formats/catalog.ts');
  const isAllowed = (file: string) => builtInName(file) !== undefined || isOfProject(file, store);
  const path = sourcePath(store.cwd, reference);
  // Before the search, whose error would name the files that lie beside it.
  if (isAllowed(path) && !(await isUnlocked(path, store))) {
    const file = findWorkflow(reference, await store.project());
    if (isAllowed(file) && looksLikeWorkflow(file)) return file;
  }
  throw forbidden(`"${reference}" is no workflow of the project.`, '`cairn list` shows those that have a name.');
}

/** The files of a package's other versions stay for their runs, and are not for new ones. */
async function isUnlocked(path: string, { root }: Store): Promise<boolean> {
  if (!packageDirOf(path)) return false;
  const { lockedEntries } = await import('../formats/package/lock.ts');
  return !Object.values(lockedEntries(root)).some((entry) => resolve(root, entry) === path);
}

/** Nobody in the project chose what a built-in does with its input, and some take commands or paths. */
function checkBuiltInInput({ input, arguments: words }: Input, store: Store): void {
  const given: Input = Object(input);
  if (Object(words).length > 0) throw forbidden('A built-in takes no `arguments` from afar.', 'Give them as `input`.');
  const command = COMMAND_INPUTS.find((field) => given[field] !== undefined);
  if (command) {
    throw forbidden(
      `A remote caller cannot give a built-in a shell command, as \`${command}\` is.`,
      'Put the command into a copy of the workflow, which `cairn init --from NAME` makes.',
    );
  }
  for (const value of Object.values(given).flat()) checkPath(value, store);
}

/** `show` takes a run or a workflow. */
async function workflowShown({ subject, step }: Input, store: Store): Promise<unknown> {
  if (typeof subject !== 'string' || step !== undefined) return undefined;
  return findRun(store, subject).then(
    () => undefined,
    (error: unknown) => (hasCode(error, 'UNKNOWN_RUN') ? subject : undefined),
  );
}

/** Taking a run up loads its file anew, and a `sandbox` replaces the one that it was started with. */
async function checkEarlierRun(name: string, input: Input, store: Store, remote: Remote): Promise<void> {
  const { run: reference, id, workflow, sandbox } = input;
  const journal = await store.journalIfAny();
  const named = typeof reference === 'string' ? (await findRun(store, reference)).run : undefined;
  for (const run of [named, typeof id === 'string' ? journal?.run(id) : undefined]) {
    if (!run) continue;
    const { options } = journal!.history(run);
    const { file, sandbox: held } = options;
    const isContinued = name === 'resume' || run.id === id;
    if (isContinued && CAPS.some((cap) => input[cap] !== undefined && input[cap] !== options[cap]))
      demand(remote, 'approve', `Changing a cap of run ${run.id}`);
    if ((isContinued || name === 'fork') && OTHER_WORK.some((field) => input[field] !== undefined))
      checkConfirmations(options, remote);
    const path = workflow === undefined && file !== undefined && sourcePath(store.root, file);
    if (path && !builtInName(path) && !isOfProject(path, store))
      throw forbidden(`The workflow of run ${run.id} is not in the project.`, 'Take the run up in a terminal.');
    if (!held || typeof sandbox !== 'string') continue;
    if (canonical(loadProfile(sandbox, [store.cwd, store.root]).profile ?? null) !== canonical(held))
      throw forbidden(`Run ${run.id} is held to the sandbox ${held.name}.`, 'Leave out `sandbox`, to keep it.');
  }
}

/** A workflow may hand any part of its input to `using`. */
export function refusePrograms(values: unknown[]): void {
  for (const value of values) {
    if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) values.push(inner);
    if (typeof value !== 'string' || !PROGRAM_AGENT.test(value)) continue;
    throw forbidden(
      'A remote caller cannot name a program as the agent.',
      'Give it a name under `agents` in cairn.config.json, and use that name.',
    );
  }
}

/** All that a word of a command line may come to mean. */
function valueOfWord(word: string): unknown[] {
  return [word, word.slice(word.indexOf('=') + 1)].map((text) => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  });
}

function forbidden(message: string, hint: string): CairnError {
  return new CairnError('FORBIDDEN', message, { hint });
}
