import { isRecord, type Json } from '../../core/json.ts';
import type { Pass } from '../../engine/pass.ts';
import { homeOf } from './home.ts';

const MAX_DIFF_LENGTH = 2 * 1024 * 1024;

/** What a gate on a change shows. The commits are part of it, so a decision covers even what is too long to show. */
export async function withDiff(
  pass: Pass,
  { base, commit }: { base: string; commit: string },
  proposal: Json,
): Promise<Json> {
  const whole = await (await homeOf(pass)).repository.diff(base, commit);
  const diff =
    whole.length > MAX_DIFF_LENGTH
      ? `${whole.slice(0, MAX_DIFF_LENGTH)}\n[Cut short. All of it: git diff ${base} ${commit}]`
      : whole;
  // An agent may have written the proposal, and none of its fields may stand in for the change.
  const fitsBeside = isRecord(proposal) && !('diff' in proposal || 'commits' in proposal);
  return {
    diff,
    ...(fitsBeside ? proposal : proposal !== null && { proposal }),
    commits: `${base}..${commit}`,
  } as Json;
}
