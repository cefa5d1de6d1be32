import { fromErrorData } from '../core/errors.ts';
import type { StepInfo } from '../core/events.ts';
import type { StepRecord } from '../core/history.ts';
import { fromJsonText } from '../core/result.ts';
import type { Branch } from './branch.ts';
import type { Effect } from './effect.ts';
import { Task } from './task.ts';

/** The one primitive: gives the recorded result of an effect, and performs it first if there is none. */
export function perform<Result>(branch: Branch, effect: Effect<Result>): Promise<Result> {
  const { pass, setting } = branch;
  const key = setting.scope.nextKey(pass.fingerprint([effect.kind, effect.identity]));
  const position = setting.scope.nextSlot();
  // A rehearsal must not replace what was paid for.
  const slot = effect.simulated ? undefined : position;

  return new Promise((resolve, reject) => {
    if (pass.ending) return;
    const handBack = (record: StepRecord, json?: string) => {
      const { seq, error } = record.result!;
      if (error) pass.unseenFailures.add(key);
      pass.turns.handBack(seq, () => {
        pass.replay.handedBack(record);
        branch.last = record;
        branch.endAwaiting();
        if (error) {
          pass.unseenFailures.delete(key);
          return reject(fromErrorData(error, key));
        }
        try {
          const value = fromJsonText(json ?? pass.journal.value(seq));
          resolve(effect.read ? effect.read(value, record) : (value as Result));
        } catch (unreadable) {
          pass.halt(unreadable);
        }
      });
    };

    branch.beginAwaiting();
    const reason = pass.replay.ask(key, effect);
    const record = pass.history.steps.get(key);
    const info = describe(branch, effect, slot, reason === 'unfinished');
    if (reason === undefined) {
      pass.replay.reuse(record!, info);
      return handBack(record!);
    }
    if (!pass.preview) return pass.turns.start(() => pass.track(new Task(pass, key, effect, info), handBack));
    pass.preview({ stepKey: key, label: info.label, kind: info.kind, reason });
    // The old result stands in for the new one, to let a dry run see further.
    if (record?.result && !record.result.error) handBack({ ...record, bornPass: Infinity });
  });
}

function describe(
  { pass, setting, last }: Branch,
  effect: Effect,
  slot: string | undefined,
  continued: boolean,
): StepInfo {
  const { label = effect.title, phase = setting.phase } = effect.options;
  return {
    kind: effect.kind,
    label: pass.toLabel(label),
    phase: phase === undefined ? undefined : pass.toLabel(phase),
    slot,
    follows: last?.key,
    child: setting.children.at(-1),
    workspace: effect.files?.workspace.name,
    simulated: effect.simulated || undefined,
    continued: continued || undefined,
  };
}
