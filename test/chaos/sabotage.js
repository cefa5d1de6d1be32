/** Each breaks the product in one place, and names the check that must notice. */
export const SABOTAGE = {
  'a replay garbles results': {
    noticedAs: 'lost',
    file: 'src/engine/perform.ts',
    from: 'pass.valueAt(this.seq)',
    to: `pass.valueAt(this.seq)?.replace(/^"\\d/, '"0')`,
  },
  'a decision is not stored': {
    noticedAs: 'lost',
    file: 'src/operations/settle.ts',
    from: "journal.append(run, { type: 'wait.settled', key, hash: wait.hash, decision });",
    to: '',
  },
  'a resume asks agents again': {
    noticedAs: 'repeated',
    file: 'src/engine/replay.ts',
    from: "if (!record) return 'new';",
    to: "if (!record || effect.kind === 'agent') return 'new';",
  },
  'results are handed over while the store is locked': {
    noticedAs: 'repeated',
    fault: 'lock',
    file: 'src/journal/writer.ts',
    from: 'await this.#owned(() => this.#store(), Infinity)',
    to: `await this.#owned(() => this.#store(), 0).catch(() =>
      this.#open.entries.every(({ event }) => event.type === 'step.finished')
        ? this.#pretend()
        : this.#owned(() => this.#store(), Infinity))`,
  },
  'a `once` step restarts unasked': {
    noticedAs: 'repeated',
    file: 'src/engine/reconcile.ts',
    from: 'attempts === 0 && !lastSuccessSeq',
    to: '!lastSuccessSeq',
  },
  'a gate that was cut off counts as passed': {
    noticedAs: 'ungated',
    file: 'src/steps/gate.ts',
    from: 'releaseFiles(pass, paths);',
    to: 'if (task.info.continued) return {} as Approval;',
  },
  'a resume overlooks what has landed': {
    noticedAs: 'landed twice',
    file: 'src/steps/land/git-steps.ts',
    from: "return { outcome: 'present', ...landed };",
    to: "return { outcome: 'merged', tree: onto };",
  },
  'a check holds for a newer head': {
    noticedAs: 'unchecked',
    file: 'src/steps/land/queue.ts',
    from: 'proof?.on === start.base',
    to: 'proof',
  },
  'the keeper spares orphans': {
    noticedAs: 'process left',
    file: 'src/process/keeper.ts',
    from: "opendir my $proc, '/proc';",
    to: 'exit;',
  },
  'an owner lives by the clock alone': {
    noticedAs: 'disowned',
    fault: 'clock',
    file: 'src/journal/owner.ts',
    from: 'isRunning(owner) ??',
    to: 'isRunning(owner) !== false &&',
  },
  'a full disk fails steps': {
    noticedAs: 'failed',
    fault: 'disk',
    file: 'src/engine/task.ts',
    from: 'this.#haltIfDiskFull(thrown);',
    to: ';',
  },
};
