import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import { plural } from '../../core/text.ts';
import { withoutSecrets } from '../../process/secrets.ts';
import { findProgram } from '../../process/which.ts';
import type { Store } from '../context.ts';
import { type Finding, probe } from './check.ts';

const WITHOUT_GIT = 'Cairn cannot see which steps change files, so a resume after an edit runs more of them again.';
const OTHER_AGENTS =
  'Codex uses its own sandbox. Copilot, OpenCode, pi and Gemini edit only in the workspace and get no shell.\n' +
  'exec, command: and acp: programs are not confined.';

export async function checkGit(project: Project): Promise<Finding> {
  const version = await run(project, 'git', '--version');
  if (!version.works) return { status: 'warning', detail: `There is no git. ${WITHOUT_GIT}`, fix: 'Install git.' };
  const repository = await run(project, 'git', 'rev-parse', '--show-toplevel');
  if (repository.works) return { status: 'ok', detail: version.said };
  return { status: 'warning', detail: `${repository.said}\n${WITHOUT_GIT}`, fix: 'Run `git init`.' };
}

export async function checkStore(store: Store): Promise<Finding> {
  const journal = await store.journalIfAny();
  let nearest = journal?.database.file ?? store.stateDir;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(journal ? nearest : `${nearest}/`, constants.W_OK);
  } catch {
    throw new CairnError('STORE_UNWRITABLE', `${store.stateDir} cannot be written.`, {
      hint: 'Check the permissions there, or set CAIRN_DIR to another folder.',
    });
  }
  const content = journal ? `holds ${plural(journal.runs().length, 'run')}` : 'will be made by the first run';
  return { status: 'ok', detail: `${store.stateDir} ${content}.` };
}

/** What the default access, `workspace-write`, comes to on this machine. */
export async function checkSandbox(project: Project): Promise<Finding> {
  const lack = await whyNoSandbox(project);
  if (!lack) return { status: 'ok', detail: `Claude Code runs commands in its own sandbox.\n${OTHER_AGENTS}` };
  return { status: 'warning', detail: `Claude Code can run no commands: ${lack.why}\n${OTHER_AGENTS}`, fix: lack.fix };
}

async function whyNoSandbox(project: Project): Promise<{ why: string; fix: string } | undefined> {
  if (process.platform === 'darwin') return undefined;
  if (process.platform !== 'linux') return { why: 'it has no sandbox on this system.', fix: 'Work in WSL 2.' };
  const missing = ['bwrap', 'socat'].filter((program) => !findProgram(program, project.env));
  if (missing.length > 0)
    return { why: `its sandbox needs ${missing.join(' and ')}.`, fix: 'Install the packages bubblewrap and socat.' };
  const trial = await run(project, 'bwrap', '--ro-bind', '/', '/', '--unshare-net', process.execPath, '--version');
  return trial.works ? undefined : { why: trial.said, fix: 'Allow unprivileged user namespaces on this machine.' };
}

function run({ cwd, env }: Project, command: string, ...args: string[]) {
  return probe({ command, args, cwd, env: withoutSecrets(env, []) });
}
