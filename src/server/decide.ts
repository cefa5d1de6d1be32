import { badUsage, CairnError } from '../core/errors.ts';
import type { Summary } from '../core/summary.ts';
import { briefSummaryOf, type Found } from '../operations/find.ts';
import { demand } from '../operations/remote.ts';
import { sign } from '../operations/settle.ts';
import { perform } from './perform.ts';
import { bodyOf, type Call } from './request.ts';
import { hasEnded } from './stream.ts';
import { isDecidable, isExternal } from './views.ts';

export const VERBS = { approve: 'approved', resume: 'approved', reject: 'rejected', cancel: 'cancelled' } as const;
export const DECISION_FIELDS = ['stepKey', 'hash', 'actor', 'note', 'source'] as const;

type Body = Partial<Record<(typeof DECISION_FIELDS)[number], string>>;

/** wfm's verbs. Here `resume` ends a wait for something outside, and is not the operation of that name. */
export async function decide(call: Call, found: Found, verb: keyof typeof VERBS) {
  const remote = call.var.context.remote!;
  // What `resume` needs depends on the wait, and its operation asks for that.
  if (verb !== 'resume') demand(remote, verb === 'cancel' ? 'run' : 'approve', verb);
  const { stepKey: named, hash, note, source = 'api', ...body } = await readBody(call);
  const { actor } = sign({}, { actor: remote.name ?? body.actor }, call.var.context.store);
  const run = found.run.id;
  let wait: Summary['waits'][number] | undefined;

  if (verb === 'cancel') {
    if (hasEnded(found)) throw conflict(found, 'has ended');
    wait = named === undefined ? briefSummaryOf(found).waits[0] : openWait(found, named);
    await perform(call, 'cancel', { run });
  } else {
    wait = openWait(found, named);
    if (verb === 'resume' && !isExternal(wait)) throw conflict(found, `waits for a person to settle "${wait.label}"`);
    const signature = { run, actor, note };
    if (wait.kind === 'signal' && verb !== 'reject') await perform(call, 'signal', { ...signature, name: wait.topic });
    else
      await perform(call, verb === 'reject' ? verb : 'approve', {
        ...signature,
        step: wait.stepKey,
        hash: hash ?? wait.hash,
      });
  }
  const { stepKey = null, label = null } = wait ?? {};
  return { ok: true, decision: VERBS[verb], stepKey, label, actor, note: note ?? null, source };
}

async function readBody(call: Call): Promise<Body> {
  const given = Object.entries(await bodyOf(call)).filter(([, value]) => value !== null);
  for (const [field, value] of given) {
    const isKnown = DECISION_FIELDS.some((known) => known === field);
    if (isKnown && typeof value === 'string') continue;
    throw badUsage(
      isKnown ? `${field} must be a string.` : `There is no field "${field}".`,
      `The body takes ${DECISION_FIELDS.join(', ')}.`,
    );
  }
  return Object.fromEntries(given);
}

function openWait(found: Found, named: string | undefined) {
  const { run } = found;
  const open = briefSummaryOf(found).waits.filter(isDecidable);
  const matches = open.filter(({ stepKey, label }) => named === undefined || named === stepKey || named === label);
  if (matches.length === 1) return matches[0]!;
  if (matches.length === 0)
    throw conflict(found, named === undefined ? 'waits for nothing' : `does not wait at "${named}"`);
  throw new CairnError('AMBIGUOUS_STEP', `Run ${run.id} has ${matches.length} such waits.`, {
    hint: `Name one as stepKey, such as ${matches[0]!.stepKey}.`,
  });
}

function conflict({ run }: Found, state: string): CairnError {
  return new CairnError('NO_WAIT', `Run ${run.id} ${state}.`, { hint: `GET /runs/${run.id} shows where it stands.` });
}
