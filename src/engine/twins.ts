import type { History, StepRecord } from '../core/history.ts';
import { digest } from '../core/key.ts';
import type { Branch } from './branch.ts';
import type { Effect } from './effect.ts';

const LINEAGE = /\.[\da-f]+/;

/**
 * Gives each step its key. The tasks of one `parallel` share a scope, and may ask for identical steps in any order. So
 * a key also has the task's lineage, and no task gets what another one did or was told. A lineage changes with the
 * task's first step, and then the task adopts the records that nobody else has a claim to.
 */
export class Twins {
  readonly #history: History;
  readonly #lineages = new Set<string | undefined>();
  readonly #taken = new Set<string>();
  /** The records of earlier passes, by their key less its lineage: those of each lineage, and all that may be free. */
  #index: { owned: Map<string, StepRecord>; orphans: Map<string, StepRecord[]> } | undefined;

  constructor(history: History) {
    this.#history = history;
  }

  keyFor({ pass, setting, lineage }: Branch, { kind, identity }: Effect): string {
    const content = pass.fingerprint([kind, identity]);
    if (this.#history.pass === 1) return setting.scope.nextKey(content, lineage);
    for (;;) {
      const own = setting.scope.nextKey(content, lineage);
      // A wait is never adopted: its answer may have been meant for another task.
      const key =
        this.#history.steps.has(own) || kind === 'wait'
          ? own
          : (this.#adopt(own, lineage, pass.replay.newestPass) ?? own);
      if (this.#taken.has(key)) continue;
      this.#taken.add(key);
      return key;
    }
  }

  asked(branch: Branch, key: string): void {
    if (!branch.needsLineage) return;
    branch.needsLineage = false;
    branch.lineage = key.length === 20 ? key.slice(0, 10) : digest(key).slice(0, 10);
    if (this.#history.pass > 1) this.#lineages.add(branch.lineage);
  }

  #adopt(key: string, lineage: string | undefined, newestPass: number): string | undefined {
    const { owned, orphans } = (this.#index ??= this.#buildIndex());
    const name = key.replace(LINEAGE, '');
    const adoptedBefore = owned.get(`${name} ${lineage}`);
    if (adoptedBefore && !this.#taken.has(adoptedBefore.key)) return adoptedBefore.key;

    const candidates = orphans.get(name) ?? [];
    const isSpokenFor = (record: StepRecord) => this.#taken.has(record.key) || this.#lineages.has(record.info.lineage);
    while (candidates.length > 0 && isSpokenFor(candidates.at(-1)!)) candidates.pop();
    const orphan = candidates.at(-1);
    // If nothing has changed, its own task has just not come yet.
    const hasChanged = orphan && orphan.seenPass < Math.max(this.#history.editedPass, newestPass);
    return hasChanged ? orphan.key : undefined;
  }

  #buildIndex() {
    const index = { owned: new Map<string, StepRecord>(), orphans: new Map<string, StepRecord[]>() };
    for (const record of [...this.#history.steps.values()].reverse()) {
      if (record.voided === 'replaced') continue;
      const name = record.key.replace(LINEAGE, '');
      index.owned.set(`${name} ${record.info.lineage}`, record);
      (index.orphans.get(name) ?? index.orphans.set(name, []).get(name)!).push(record);
    }
    return index;
  }
}
