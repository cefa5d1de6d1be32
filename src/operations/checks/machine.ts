import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import { plural } from '../../core/text.ts';
import { withoutSecrets } from '../../process/secrets.ts';
import type { Store } from '../context.ts';
import { type Finding, probe } from './check.ts';

const WITHOUT_GIT = 'Cairn cannot see which steps change files, so a resume after an edit runs more of them again.';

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

function run({ cwd, env }: Project, command: string, ...args: string[]) {
  return probe({ command, args, cwd, env: withoutSecrets(env, []) });
}
