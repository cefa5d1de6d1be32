import { partsOf, type State } from './checkout.ts';
import { type Repository, toSlug } from './repository.ts';

/** The refs under which a run keeps its work in the repository. */
export class RunRefs {
  readonly prefix: string;
  readonly #repository: Repository;
  readonly #pinned = new Set<State>();
  /** Where this process last put `states`. Only a run's owner moves it. */
  #lastPin: string | undefined;

  /** A run's id can be used again after `cairn gc`, or in another store, and its time of birth tells those apart. */
  constructor(repository: Repository, { id, createdAt }: { id: string; createdAt: number }) {
    this.#repository = repository;
    this.prefix = `refs/cairn/${toSlug(id)}-${createdAt.toString(36)}`;
  }

  /** Its history holds every state that a worktree of the run has been in, out of reach of `git gc`. */
  get states(): string {
    return `${this.prefix}/states`;
  }

  change(name: string): string {
    return `${this.prefix}/changes/${name}`;
  }

  /** Where, on the remote, a pass keeps what it and its workers send each other. */
  sent(pass: number): string {
    return `${this.prefix}/sent/${pass}`;
  }

  /** Gives the commit that now keeps `state` as a change. */
  async keep(name: string, state: State, message: string): Promise<string> {
    const { head, tree } = partsOf(state);
    const commit = await this.#repository.commit(tree, [head], message);
    await this.#repository.setRef(this.change(name), commit);
    return commit;
  }

  async list(): Promise<{ ref: string; commit: string }[]> {
    const lines = await this.#repository.read(['for-each-ref', '--format=%(refname) %(objectname)', `${this.prefix}/`]);
    return [...lines.matchAll(/^(\S+) (\S+)$/gm)].map(([, ref = '', commit = '']) => ({ ref, commit }));
  }

  /** Holds on to `commit` and to all that another run keeps, however long that one lasts. */
  async inherit(other: RunRefs, commit: string): Promise<void> {
    const parents = new Set([commit, ...(await other.list()).map((ref) => ref.commit)]);
    const holder = await this.#repository.scaffold(`${commit}^{tree}`, [...parents], 'Inherited');
    await this.#repository.setRef(this.states, holder);
  }

  async dropStates(): Promise<void> {
    await this.#repository.run(['update-ref', '-d', this.states], { locks: true });
  }

  async pin(state: State, reason: string): Promise<void> {
    if (this.#pinned.has(state)) return;
    const { head, tree } = partsOf(state);
    await this.#repository.inTurn(async () => {
      const previous = this.#lastPin ?? (await this.#repository.resolve(this.states));
      const pin = await this.#repository.scaffold(tree, previous ? [head, previous] : [head], reason);
      await this.#repository.setRef(this.states, pin);
      this.#lastPin = pin;
    });
    this.#pinned.add(state);
  }
}
