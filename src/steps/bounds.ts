import { relative } from 'node:path';
import type { Environment } from '../agents/agent.ts';
import { type Plan, planCommand, refusal } from '../agents/enforcement.ts';
import { shellWord } from '../core/text.ts';
import { perPass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import type { Bounds } from '../executors/confinement.ts';
import { inspectRepository, type Repository } from '../executors/repository.ts';
import { confinedEnvironment } from '../process/sandbox/environment.ts';
import { allowsCommand, type Policy } from '../process/sandbox/profile.ts';
import { sourcePath } from '../workspace/shipped.ts';
import { profileFilesOf } from './sandbox.ts';

const repositoriesOf = perPass(() => new Map<string, Promise<Repository>>());

/** Records what will hold this attempt, and gives the executor what it needs for that. */
export async function boundsOf(task: Task, policy: Policy, plan: Plan): Promise<Bounds> {
  const { pass } = task;
  const { root, stateDir, env, config } = pass.project;
  const workspace = task.effect.files!.workspace.dir;
  task.note({ sandbox: plan.enforcement });
  if (plan.shortfall) pass.notice(plan.shortfall);

  const repositories = repositoriesOf(pass);
  if (!repositories.has(workspace)) repositories.set(workspace, inspectRepository(workspace, stateDir, env));
  const adapters = Object.values(config.agents ?? {}).map(({ adapter }) => adapter);
  const sources = [pass.history.options.file, ...profileFilesOf(pass.project), ...adapters].filter(
    (path) => typeof path === 'string',
  );
  return {
    ...{ policy, workspace, root, stateDir, env },
    bubblewrap: plan.bubblewrap,
    repository: await repositories.get(workspace)!,
    sources: sources.map((path) => sourcePath(root, path)),
    onDenied(path) {
      task.note({ denied: { tool: 'write', input: relative(workspace, path) } });
      pass.notice(`${path} appeared while a confined step ran, and was renamed to end in ".denied-" and the time.`);
    },
  };
}

export async function confineCommand(task: Task, argv: string[], policy: Policy, given?: Environment) {
  const { env } = task.pass.project;
  const subject = `The command ${argv[0]}`;
  const line = argv.map(shellWord).join(' ');
  const plan = await planCommand(subject, policy, env);
  if (!allowsCommand(policy, line)) {
    throw refusal(
      subject,
      policy,
      `it does not allow \`${line}\``,
      'Put that whole line in "execute.allow", and not in "execute.deny".',
    );
  }
  return { bounds: await boundsOf(task, policy, plan), env: confinedEnvironment(policy, env, given) };
}
