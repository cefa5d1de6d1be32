import { resolve } from 'node:path';
import { CairnError, hasCode } from '../../core/errors.ts';
import type { Artifact } from '../../core/findings.ts';
import type { StepRecord } from '../../core/history.ts';
import { toJsonSchema } from '../../core/schema/json-schema.ts';
import { backOff } from '../../engine/back-off.ts';
import type { Branch } from '../../engine/branch.ts';
import type { Effect, Workspace } from '../../engine/effect.ts';
import { expect } from '../../engine/options.ts';
import { perPass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import type { Task } from '../../engine/task.ts';
import { hashFiles } from '../../workspace/fingerprints.ts';
import type { Question } from '../agent/dialogue.ts';
import { acceptArtifacts, describeSpecs, toSpec } from './check.ts';
import { recordCheck } from './record.ts';
import type { ArtifactOptions } from './index.ts';

interface Accepted extends Artifact {
  by: StepRecord;
}

/** The last version of each artifact that the workflow has been handed, by its absolute path. */
const acceptedOf = perPass(() => new Map<string, Accepted>());

export async function performWithArtifacts<Result>(
  branch: Branch,
  effect: Effect<Result>,
  question?: Question,
): Promise<Result> {
  const {
    pass,
    setting: { workspace },
  } = branch;
  const { artifacts = [], uses = [], cwd = '.' } = effect.options as ArtifactOptions & { cwd?: string };
  expect(Array.isArray(artifacts), 'artifacts', 'a list of paths, or of { path, headings, schema }', artifacts);
  expect(Array.isArray(uses), 'uses', 'a list of paths', uses);
  const specs = artifacts.map(toSpec);
  const used = uses.map((path) => lookUp(branch, cwd, toSpec(path).path));
  const dir = resolve(workspace.dir, cwd);

  let found: Artifact[] | undefined;
  const accept = async () =>
    void (found = effect.simulated
      ? specs.map(({ path }) => ({ path, hash: null, status: 'simulated', checks: [] }))
      : await acceptArtifacts(dir, specs));
  if (question && specs.length > 0) {
    question.prompt += `\n\n${describeSpecs(specs)}`;
    question.checks.push(accept);
  }

  let done!: StepRecord;
  const result = await perform<Result>(branch, {
    ...effect,
    identity: [
      effect.identity,
      specs.map(({ schema, ...spec }) => ({ ...spec, schema: schema && toJsonSchema(schema) })),
      used.map(({ path, hash }) => [path, hash]),
    ],
    files: effect.files ?? { workspace, readOnly: true },
    recall: undefined,
    isStale: effect.isStale?.bind(effect),
    async run(task) {
      // An earlier attempt may have begun to rewrite what the step itself declares.
      const isAgain = task.failures.length > 0 || task.info.continued;
      refuseChanged(
        task,
        dir,
        used.filter(({ path }) => !isAgain || !specs.some((spec) => spec.path === path)),
      );
      const value = await effect.run(task);
      if (!question) await accept();
      return value;
    },
    recover(error, task) {
      if (hasCode(error, 'ARTIFACT_CHANGED')) return undefined;
      const { retries = 0, backOff: pauses } = effect.options;
      return effect.recover ? effect.recover(error, task) : backOff(task.failures.length, retries, pauses);
    },
    onHandBack(record) {
      done = record;
      effect.onHandBack?.(record);
    },
  });
  if (specs.length === 0) return result;

  const recorded = await recordCheck(branch, 'artifacts', done, async () => {
    // Only if the process ended between the step and this record.
    if (!found) await accept();
    return { artifacts: found! };
  });
  for (const artifact of recorded.artifacts)
    acceptedOf(pass).set(resolve(dir, artifact.path), { ...artifact, by: done });
  return result;
}

/** A worktree has the artifacts of the workspace that it was made from. */
function lookUp({ pass, setting }: Branch, cwd: string, path: string): Accepted {
  for (let workspace: Workspace | undefined = setting.workspace; workspace; workspace = workspace.parent) {
    const accepted = acceptedOf(pass).get(resolve(workspace.dir, cwd, path));
    if (accepted) return { ...accepted, path };
  }
  throw new CairnError(
    'UNKNOWN_ARTIFACT',
    `The step uses ${path}, which no step before it has among its \`artifacts\`.`,
    {
      hint: 'Declare it on the step that writes it, and wait for that step.',
    },
  );
}

function refuseChanged({ pass }: Task, dir: string, used: Accepted[]): void {
  for (const { path, hash, by } of used) {
    const now = hash && hashFiles(dir, [path])[path];
    if (now === hash) continue;
    throw new CairnError(
      'ARTIFACT_CHANGED',
      `${path} ${now ? 'has changed' : 'is gone'} since it was accepted from "${by.info.label}".`,
      {
        details: { policy: 'artifacts', path },
        hint: `Restore it and resume, or have it made anew: \`cairn resume ${pass.run.id} --redo ${by.key}\`.`,
      },
    );
  }
}
