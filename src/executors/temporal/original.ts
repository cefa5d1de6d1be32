import { existsSync, mkdirSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import { batched } from '../../core/batched.ts';
import { CairnError, hasCode } from '../../core/errors.ts';
import { mutex } from '../../core/mutex.ts';
import type { Secrets } from '../../process/secrets.ts';
import { Checkout, partsOf, type State } from '../../workspace/checkout.ts';
import { merge } from '../../workspace/merge.ts';
import { type Repository, UNCOMMITTED } from '../../workspace/repository.ts';
import type { RunRefs } from '../../workspace/run-refs.ts';
import type { Consent } from './consent.ts';
import { refuseSecrets } from './exchange.ts';
import type { Files, Report } from './protocol.ts';

export interface Home {
  /** The project's. */
  repository: Repository;
  refs: RunRefs;
  secrets: Secrets;
  scratchDir: string;
  /** Absent if all uncommitted work may go. */
  consent?: Consent;
}

const MERGE_TRIES = 3;

type Edits = NonNullable<Report['edits']>;

/** A workspace on the coordinator: workers get copies of it, and their edits are merged into it. */
export class Original {
  readonly #home: Home;
  readonly #own: Repository;
  readonly #checkout: Checkout;
  /** The user's checkout, and not one of Cairn's worktrees. */
  readonly isProject: boolean;
  readonly #inTurn: Repository['inTurn'];
  #sent: { state: State; commit: string } | undefined;

  /** `own` is the repository as found from the workspace. */
  constructor(home: Home, own: Repository) {
    const { repository, scratchDir } = home;
    this.#home = home;
    this.#own = own;
    this.#checkout = new Checkout(repository, own.top, scratchDir);
    this.isProject = own.top === repository.top;
    // A landing moves the project's files too.
    this.#inTurn = this.isProject ? repository.inTurn : mutex();
  }

  /** Its files as they are now, in a commit that may be pushed. */
  readonly capture: (_: void) => Promise<Files> = batched(async () => {
    const { top, prefix } = this.#own;
    const [state, branch] = await this.#inTurn(() =>
      Promise.all([this.#checkout.capture(), this.#own.read(['branch', '--show-current'])]),
    );
    if (this.#sent?.state !== state) this.#sent = { state, commit: await this.#toCommit(state) };
    return { top, prefix, branch, ...this.#sent };
  });

  async ignoredAmong(paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const listing = await this.#own.read(['check-ignore', '-z', '--stdin'], {
      stdin: paths.join('\0'),
      accept: [0, 1],
    });
    return listing.split('\0').filter(Boolean);
  }

  /**
   * Merges what a worker changed with what has changed here since. The git that writes the files leaves `receipt`
   * too, and outlives a coordinator that is killed, so that they are written once. A replay may put a worktree back,
   * so there the merge is made again, and changes nothing if the edits are still in place.
   */
  async takeIn(edits: Edits, receipt: string, name: string): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#merge(edits, receipt, name);
      } catch (error) {
        // Git writes nothing if a person or a local step has touched one of the files since the merge was worked out.
        if (tries === MERGE_TRIES || !hasCode(error, 'GIT_FAILED')) throw error;
      }
    }
  }

  #merge(edits: Edits, receipt: string, name: string): Promise<void> {
    const { repository, consent } = this.#home;
    const [base, theirs] = [partsOf(edits.base.state), partsOf(edits.state)];
    return this.#inTurn(async () => {
      const ours = partsOf(await this.#checkout.capture());
      const hasCommits = theirs.head !== base.head;
      if (!this.isProject || !existsSync(receipt)) {
        const { tree, conflicts } =
          ours.tree === base.tree
            ? { tree: theirs.tree, conflicts: [] }
            : await merge(repository, ours.tree, { base: edits.base.commit, commit: edits.commit });
        if (hasCommits && ours.head !== base.head && ours.head !== theirs.head) conflicts.push('HEAD');
        if (conflicts.length > 0) throw await this.#setAside(edits, name, conflicts);
        consent?.allow(await repository.changedPaths(base.tree, theirs.tree));
        mkdirSync(dirname(receipt), { recursive: true, mode: 0o700 });
        await this.#checkout.advance(ours.tree, tree, receipt);
        truncateSync(receipt);
      }
      if (hasCommits && ours.head === base.head) await this.#checkout.moveHead(base.head, theirs.head);
    });
  }

  async #toCommit(state: State): Promise<string> {
    const { repository, consent, secrets } = this.#home;
    const { head, tree } = partsOf(state);
    consent?.check(await (this.isProject ? repository.changedPaths(head, tree) : this.#inheritedFiles(head)));
    const commit = await repository.scaffold(tree, [head], 'For a worker');
    await refuseSecrets(repository, 'HEAD', commit, secrets);
    return commit;
  }

  /** What was uncommitted in the project when this worktree was made from it. */
  async #inheritedFiles(head: string): Promise<string[]> {
    const log = ['log', '--format=', '--name-only', '-z', `--grep=^${UNCOMMITTED}$`, head, '^HEAD', '--'];
    return (await this.#home.repository.read(log)).split('\0').filter(Boolean);
  }

  async #setAside({ base, commit }: Edits, name: string, paths: string[]): Promise<CairnError> {
    const { repository, refs } = this.#home;
    const ref = refs.change(name);
    await repository.setRef(ref, commit);
    return new CairnError(
      'EDIT_CONFLICT',
      `Its edits collide with others that were made meanwhile, in ${paths.slice(0, 10).join(', ')}, and none was applied.`,
      {
        hint: `See them with \`git diff ${base.commit.slice(0, 12)} ${ref}\`. A resume, or \`retries\`, runs it again on the new files.`,
        details: { ref, paths },
      },
    );
  }
}
