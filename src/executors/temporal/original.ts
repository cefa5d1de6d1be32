import { existsSync, mkdirSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { batched } from '../../core/batched.ts';
import { CairnError, hasCode } from '../../core/errors.ts';
import { mutex } from '../../core/mutex.ts';
import type { Secrets } from '../../process/secrets.ts';
import { Checkout, partsOf, type State, toState } from '../../workspace/checkout.ts';
import { merge } from '../../workspace/merge.ts';
import { type Repository, UNCOMMITTED } from '../../workspace/repository.ts';
import { changesIn, type FileChange } from './changes.ts';
import { type Consent, refuseUncommitted } from './consent.ts';
import type { Edits, Files } from './protocol.ts';
import { refuseSecrets } from './secrets.ts';

export interface Home {
  /** The project's. */
  repository: Repository;
  secrets: Secrets;
  scratchDir: string;
  /** Absent if all uncommitted work may go. */
  consent?: Consent;
}

const MERGE_TRIES = 3;
const RUN_AGAIN = 'A resume, or `retries`, runs it again on the new files.';
const RUN_HERE = "Move those away, or give the step `queue: 'local'`.";

/** A workspace on the coordinator: workers get copies of it, and their edits are merged into it. */
export class Original {
  readonly #home: Home;
  readonly #own: Repository;
  readonly #checkout: Checkout;
  /** The user's checkout, and not one of Cairn's worktrees. */
  readonly isProject: boolean;
  readonly top: string;
  readonly #inTurn: Repository['inTurn'];
  #sent: { state: State; commit: string } | undefined;

  /** `own` is the repository as found from the workspace. */
  constructor(home: Home, own: Repository) {
    const { repository, scratchDir } = home;
    this.#home = home;
    this.#own = own;
    this.top = own.top;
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
  async takeIn(edits: Edits, receipt: string): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#merge(edits, receipt);
      } catch (error) {
        // Git writes nothing if a person or a local step has touched one of the files since the merge was worked out.
        if (tries === MERGE_TRIES || !hasCode(error, 'GIT_FAILED')) throw error;
      }
    }
  }

  /** The newest of its commits that the user's own checkout has too, and that no confined step can have made. */
  async lastTrusted({ state }: Files): Promise<State> {
    const { repository } = this.#home;
    const { head } = partsOf(state);
    const shared = (await repository.read(['merge-base', head, 'HEAD'], { accept: [0, 1] })) || head;
    return toState(shared, (await repository.resolve(`${shared}^{tree}`))!);
  }

  #merge(edits: Edits, receipt: string): Promise<void> {
    const { repository, consent } = this.#home;
    const [base, theirs] = [partsOf(edits.base.state), partsOf(edits.state)];
    return this.#inTurn(async () => {
      const ours = partsOf(await this.#checkout.capture());
      const hasCommits = theirs.head !== base.head;
      if (!this.isProject || !existsSync(receipt)) {
        const isAsSent = ours.tree === base.tree;
        const { tree, conflicts } = isAsSent
          ? { tree: theirs.tree, conflicts: [] }
          : await merge(repository, ours.tree, { base: edits.base.commit, commit: edits.commit });
        if (hasCommits && ours.head !== base.head && ours.head !== theirs.head) conflicts.push('HEAD');
        if (conflicts.length > 0) throw collision('others that were made meanwhile', conflicts, RUN_AGAIN);
        const changes = await changesIn(repository, ['diff-tree', ours.tree, tree]);
        const unseen = await this.#ignoredInTheWay(changes);
        if (unseen.length > 0) throw collision('files that git ignores here', unseen, RUN_HERE);

        // A file that holds a person's work as well may not go out again.
        const mixed = new Set(isAsSent ? [] : await this.#lackingConsent(['diff-tree', ours.head, ours.tree]));
        consent?.allow(changes.filter(({ path }) => !mixed.has(path)));
        mkdirSync(dirname(receipt), { recursive: true, mode: 0o700 });
        await this.#checkout.advance(ours.tree, tree, receipt);
        truncateSync(receipt);
      }
      if (hasCommits && ours.head === base.head) await this.#checkout.moveHead(base.head, theirs.head);
    });
  }

  /** The worker has not seen these, and git would overwrite them without a word. */
  async #ignoredInTheWay(changes: FileChange[]): Promise<string[]> {
    const present = changes.filter(({ path, isNew }) => isNew && existsSync(join(this.top, path)));
    const ignored = new Set(await this.ignoredAmong(present.map(({ path }) => path)));
    const inTheWay: string[] = [];
    for (const { path, blob } of present.filter((each) => ignored.has(each.path))) {
      // Git cannot hash a folder.
      if ((await this.#own.read(['hash-object', '--', path], { accept: [0, 128] })) !== blob) inTheWay.push(path);
    }
    return inTheWay;
  }

  async #toCommit(state: State): Promise<string> {
    const { repository, secrets } = this.#home;
    const { head, tree } = partsOf(state);
    // A worktree has what was uncommitted in the project when it was made.
    const inherited = ['log', '--format=', `--grep=^${UNCOMMITTED}$`, head, '^HEAD', '--'];
    refuseUncommitted(await this.#lackingConsent(this.isProject ? ['diff-tree', head, tree] : inherited));
    const commit = await repository.scaffold(tree, [head], 'For a worker');
    await refuseSecrets(repository, 'HEAD', commit, secrets);
    return commit;
  }

  async #lackingConsent(listing: string[]): Promise<string[]> {
    const { repository, consent } = this.#home;
    return consent?.lackingFor(await changesIn(repository, listing)) ?? [];
  }
}

function collision(what: string, paths: string[], hint: string): CairnError {
  const message = `Its edits collide with ${what}, in ${paths.slice(0, 10).join(', ')}, and none was applied.`;
  return new CairnError('EDIT_CONFLICT', message, { hint, details: { paths } });
}
