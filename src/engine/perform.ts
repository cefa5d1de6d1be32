import { fromErrorData } from '../core/errors.ts';
import type { StepInfo } from '../core/events.ts';
import type { StepRecord } from '../core/history.ts';
import { fromJsonText } from '../core/result.ts';
import type { Branch } from './branch.ts';
import type { Effect } from './effect.ts';
import { Task } from './task.ts';
import type { Turn } from './turns.ts';

/** The one primitive: gives the recorded result of an effect, and performs it first if there is none. */
export function perform<Result>(branch: Branch, effect: Effect<Result>): Promise<Result> {
  const { share } = branch.setting;
  return share ? share(effect, () => request(branch, effect)) : request(branch, effect);
}

function request<Result>(branch: Branch, effect: Effect<Result>): Promise<Result> {
  const key = branch.pass.twins.keyFor(branch, effect);
  return new Promise((resolve, reject) => new Request(branch, effect, key, resolve, reject).ask());
}

/** A branch's request for one step, from the asking to the hand-back. */
class Request<Result> implements Turn {
  seq = 0;
  readonly #branch: Branch;
  readonly #effect: Effect<Result>;
  readonly #key: string;
  readonly #resolve: (result: Result | Promise<Result>) => void;
  readonly #reject: (error: unknown) => void;
  #info!: StepInfo;
  #record!: StepRecord;
  #json: string | undefined;

  constructor(
    branch: Branch,
    effect: Effect<Result>,
    key: string,
    resolve: (result: Result | Promise<Result>) => void,
    reject: (error: unknown) => void,
  ) {
    this.#branch = branch;
    this.#effect = effect;
    this.#key = key;
    this.#resolve = resolve;
    this.#reject = reject;
  }

  get isQuick(): boolean {
    return !this.#effect.external;
  }

  ask(): void {
    const { pass } = this.#branch;
    if (pass.ending) return;
    const reason = pass.replay.ask(this.#key, this.#effect);
    const record = pass.history.steps.get(this.#key);
    const info = (this.#info = describe(this.#branch, this.#effect, this.#key, reason === 'unfinished'));
    pass.twins.asked(this.#branch, this.#key);
    this.#branch.beginAwaiting();
    if (reason === undefined) {
      pass.replay.reuse(record!, info);
      this.#answer(record!);
    } else if (pass.preview) {
      const step = { stepKey: this.#key, label: info.label, kind: info.kind, reason };
      // An old result stands in for the new one, to let a dry run see further.
      const standIn = pass.preview(step, { info, request: this.#effect.request }) ?? record;
      if (standIn?.result && !standIn.result.error) this.#answer({ ...standIn, bornPass: Infinity });
    } else pass.turns.start(this);
  }

  start(): void {
    const { pass } = this.#branch;
    pass.track(new Task(this.#branch, this.#key, this.#effect, this.#info), (record, json) =>
      this.#answer(record, json),
    );
  }

  handBack(): void {
    const { pass } = this.#branch;
    const catchingUp = this.#effect.files?.workspace.handedBack?.(this.#record);
    if (catchingUp) void pass.holdFor(catchingUp).then(() => this.#deliver());
    else this.#deliver();
  }

  #deliver(): void {
    const { pass } = this.#branch;
    const record = this.#record;
    const { error } = record.result!;
    pass.replay.handedBack(record);
    this.#branch.last = record;
    this.#branch.heard = this.#branch.heard.add(this.#key);
    this.#branch.endAwaiting();
    this.#effect.onHandBack?.(record);
    if (error) {
      pass.unseenFailures.delete(this.#key);
      return this.#reject(fromErrorData(error, this.#key));
    }
    try {
      const value = fromJsonText(record.result!.pass === pass.history.pass ? this.#json : pass.valueAt(this.seq));
      // By now this object may be in the old generation, from where it would keep the text alive long after its own death.
      this.#json = undefined;
      this.#resolve(this.#effect.read ? this.#effect.read(value, record) : (value as Result));
    } catch (unreadable) {
      pass.halt(unreadable);
    }
  }

  #answer(record: StepRecord, json?: string): void {
    const { pass } = this.#branch;
    this.#record = record;
    this.#json = json;
    this.seq = record.result!.seq;
    if (record.result!.error) pass.unseenFailures.add(this.#key);
    pass.turns.handBack(this);
  }
}

function describe(
  { pass, setting, heard, lineage }: Branch,
  effect: Effect,
  key: string,
  continued: boolean,
): StepInfo {
  const { label = effect.title, phase = setting.phase, once, timeout = effect.deadline, retries } = effect.options;
  const slot = setting.scope.nextSlot();
  const info: StepInfo = {
    kind: effect.kind,
    label: pass.toLabel(label),
    // A rehearsal must not replace what was paid for.
    slot: effect.simulated ? undefined : slot,
    lineage,
    follows: heard.last,
    joins: heard.joinsOf(key),
  };
  // Most steps have none of the rest, and an undefined field costs each of them memory and time in `JSON.stringify`.
  if (phase !== undefined) info.phase = pass.toLabel(phase);
  if (setting.item !== undefined) info.item = setting.item;
  if (setting.children.length > 0) info.child = setting.children.at(-1);
  if (setting.role) Object.assign(info, { role: setting.role.name, rights: setting.role.board });
  if (effect.files) Object.assign(info, { workspace: effect.files.workspace.name, from: effect.files.workspace.state });
  if (effect.simulated) info.simulated = true;
  if (once) info.once = true;
  if (timeout !== undefined) info.timeout = timeout;
  if (retries !== undefined) info.retries = retries;
  if (continued) info.continued = true;
  return info;
}
