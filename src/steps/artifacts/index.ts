import type { Schema } from '../../core/schema/types.ts';
import type { Branch } from '../../engine/branch.ts';
import type { Effect } from '../../engine/effect.ts';
import { perPass } from '../../engine/pass.ts';
import { perform } from '../../engine/perform.ts';
import type { Question } from '../agent/dialogue.ts';

export interface ArtifactSpec {
  /** Relative to the folder that the step works in. */
  path: string;
  /** With `false`, it may be empty. */
  nonEmpty?: boolean;
  /** Markdown headings that it must have, at any level and in any letter case. */
  headings?: readonly string[];
  /** It is JSON that fits this. */
  schema?: Schema;
}

export interface ArtifactOptions {
  /** Files that the step must leave behind. They are checked and hashed before it counts as done. */
  artifacts?: readonly (string | ArtifactSpec)[];
  /** Artifacts of earlier steps. It does not start unless they are as they were accepted. */
  uses?: readonly string[];
}

const machineryOf = perPass((pass) => pass.holdFor(import('./work.ts')));

/** @internal `perform`, for a step that may declare artifacts. An agent is asked, through `question`, to mend them. */
export function performDeclared<Result>(branch: Branch, effect: Effect<Result>, question?: Question): Promise<Result> {
  const { artifacts, uses } = effect.options as ArtifactOptions;
  if (artifacts === undefined && uses === undefined) return perform(branch, effect);
  return machineryOf(branch.pass).then((machinery) => machinery.performWithArtifacts(branch, effect, question));
}
