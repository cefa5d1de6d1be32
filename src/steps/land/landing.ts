import { CairnError } from '../../core/errors.ts';
import type { Branch } from '../../engine/branch.ts';
import { partsOf } from '../../workspace/checkout.ts';
import { askAgent } from '../agent/agent.ts';
import { gate } from '../gate.ts';
import type { Change } from '../worktree/index.ts';
import { changeFrom } from '../worktree/run.ts';
import { type Parcel, targetOf } from './git-steps.ts';
import type { Landed, LandOptions } from './index.ts';
import { enqueue, type Outcome, type Ticket } from './queue.ts';

const DEFAULT_ROUNDS = 2;

type Refusal = Extract<Outcome, { kind: 'refused' }>;

/**
 * Repairs and gates happen outside the queue, so that they hold up no other change. A yes therefore covers the change
 * and not the head: on a newer head the check runs again, and only a repair makes it another change.
 */
export function landChange(
  outer: Branch,
  change: Change,
  options: LandOptions & { into: string },
  aliases: readonly string[],
): Promise<Landed> {
  const { into, check, batch, message = change.name } = options;
  const { rounds = DEFAULT_ROUNDS, ...repairer } = options.repair === true ? {} : options.repair || { rounds: 0 };
  const scope = outer.setting.scope.child(outer.pass.fingerprint(['land', change.name, into]));

  return outer.fork({ scope }, async (branch): Promise<Landed> => {
    let parcel: Parcel = {
      id: change.commit,
      name: change.name,
      base: change.base,
      commit: change.commit,
      message,
      conflicted: [],
    };
    let { ref } = change;
    let isApproved = !options.approve;
    let proof: Ticket['proof'];
    for (let round = 1; ;) {
      const outcome = await enqueue(into, { branch, parcel, check, batch, proof, onlyCheck: !isApproved });
      if (outcome.kind === 'landed') return { commit: outcome.commit, verified: outcome.verified };
      if (outcome.kind === 'checked') {
        ({ proof } = outcome);
        const shown = { name: change.name, base: outcome.merged.head, commit: partsOf(outcome.merged.start.base).head };
        const proposal = { check: proof?.verdict.report ?? 'None: it would land unverified.' };
        const title = `Land ${change.name} on ${targetOf(branch.pass, into)}`;
        await gate(`Land ${change.name} on ${into}`, { change: shown, proposal }, { aliases, title });
        isApproved = true;
        continue;
      }
      if (!outcome.start || round > rounds) throw notLanded(change.name, ref, outcome, branch);
      const repaired = await repair(branch, parcel, outcome, round++, repairer);
      ({ parcel } = repaired);
      ref = repaired.ref ?? ref;
      isApproved = !options.approve;
    }
  });
}

/** The agent works on the merged tree, and the result is a change to the head that was merged onto. */
async function repair(
  branch: Branch,
  parcel: Parcel,
  { start, error, conflicts }: Refusal,
  round: number,
  options: object,
) {
  const title = `repair ${parcel.name}`;
  const task = conflicts
    ? `A merge left conflicts in these files:\n${conflicts.join('\n')}\n\nResolve them so that the purpose of both sides is kept, and remove every conflict marker.`
    : `The check fails on the files here:\n\n${error.message}\n\nMend the cause. Do not weaken or skip the check.`;
  const prompt = `The last commit here is a change that is to be merged: ${parcel.message}\n\n${task}`;
  const { scope } = branch.setting;
  const key = scope.nextKey(`repair ${start!.base}`);
  const { commit, ref } = await branch.fork({ scope: scope.child(key) }, (inner) =>
    changeFrom(inner, start!, { title, key }, () =>
      askAgent(prompt, { label: `${title} (round ${round})`, ...options }),
    ),
  );
  // A conflict that is not in a file's text has no marker to show that it was left alone.
  if (conflicts && !ref) return { parcel, ref };
  return { parcel: { ...parcel, base: `${partsOf(start!.base).head}^`, commit, conflicted: conflicts ?? [] }, ref };
}

function notLanded(name: string, ref: string | null, { error }: Refusal, { pass }: Branch): CairnError {
  const {
    code,
    message,
    hint = `See it with \`cairn diff ${pass.run.id}\`. A resume merges and checks it again.`,
    stepKey,
    cause,
  } = error;
  return new CairnError(code, `"${name}" did not land, and is kept on ${ref}. ${message}`, {
    hint,
    stepKey,
    cause,
    details: { ref },
  });
}
