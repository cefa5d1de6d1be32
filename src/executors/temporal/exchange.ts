import { setTimeout as pause } from 'node:timers/promises';
import { delimiter } from 'node:path';
import { batched } from '../../core/batched.ts';
import { CairnError } from '../../core/errors.ts';
import type { Repository } from '../../workspace/repository.ts';
import type { Envelope } from './protocol.ts';

/** Temporal warns of payloads from 256 KB, and keeps each for as long as the namespace says. */
const INLINE_LENGTH = 32 * 1024;
const PAUSES_MS = [500, 2_000, 8_000];
// A hook may run the project's tests, and none of this is the user's own push.
const PUSH = ['push', '--quiet', '--no-verify', '--no-signed', '--no-follow-tags', '--recurse-submodules=no'];
// The objects are all that is wanted: no ref of the repository moves.
const FETCH = 'fetch --quiet --no-tags --no-write-fetch-head --no-auto-gc --no-recurse-submodules --refmap='.split(' ');

/** The git remote through which files and long texts travel. All who push or fetch together share one git. */
export class Exchange {
  readonly repository: Repository;
  readonly #remote: string;
  /** The last commit that both ends had, which no local ref tells git of. */
  #shared: string | undefined;

  constructor(repository: Repository, remote: string) {
    this.repository = repository;
    this.#remote = remote;
  }

  /** Without any password. */
  async url(): Promise<string> {
    const { stdout, exitCode } = await this.repository.run(['remote', 'get-url', '--', this.#remote], {
      accept: [0, 2],
    });
    if (exitCode === 0) return stdout.replace(/(?<=\/\/)[^/]*@/, '');
    throw new CairnError('NO_REMOTE', `Files travel through the git remote "${this.#remote}", and there is none.`, {
      hint: `Add it with \`git remote add ${this.#remote} URL\`, or name another as temporal.remote in cairn.config.json.`,
    });
  }

  /** `commit` must be of `repository`, which gets a further one if the text is long. */
  async seal(repository: Repository, folder: string, text: string, commit?: string): Promise<Envelope> {
    if (text.length <= INLINE_LENGTH) return { folder, commit, text };
    const blob = await repository.read(['hash-object', '-w', '--stdin'], { stdin: text });
    const tree = await repository.read(['mktree'], { stdin: `100644 blob ${blob}\ttext\n` });
    return { folder, commit: await repository.scaffold(tree, commit ? [commit] : [], 'A long text') };
  }

  /** `objectDir` holds those of its objects that the repository lacks. */
  async push(envelope: Envelope, objectDir?: string): Promise<void> {
    await this.#insist(() => this.#push({ refspec: `+${envelope.commit}:${refOf(envelope)}`, objectDir }));
    if (!objectDir) this.#shared = envelope.commit;
  }

  async fetch(envelope: Envelope): Promise<void> {
    // One ref that is missing fails the whole batch.
    await this.#fetch(refOf(envelope)).catch(() => this.#insist(() => this.#fetchNow([refOf(envelope)])));
    this.#shared = envelope.commit;
  }

  /** Of one that was fetched. */
  async textOf({ commit, text }: Envelope): Promise<string> {
    return text ?? this.repository.read(['cat-file', 'blob', `${commit}:text`]);
  }

  async list(prefix: string): Promise<string[]> {
    return (await this.#git(['ls-remote', '--refs'], [`${prefix}/*`])).match(/(?<=\t)refs\/\S+/g) ?? [];
  }

  async remove(refs: string[]): Promise<void> {
    await Promise.all(refs.map((ref) => this.#push({ refspec: `:${ref}` })));
  }

  readonly #push = batched(async (items: { refspec: string; objectDir?: string }[]) => {
    const folders = items.flatMap(({ objectDir }) => (objectDir ? JSON.stringify(objectDir) : []));
    const refspecs = new Set(items.map(({ refspec }) => refspec));
    await this.#git(PUSH, [...refspecs], { GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.join(delimiter) });
  });

  readonly #fetch = batched((refs: string[]) => this.#fetchNow(refs));

  async #fetchNow(refs: string[]): Promise<void> {
    const tips = [this.#shared ?? 'HEAD', 'HEAD', 'refs/remotes/*'].map((tip) => `--negotiation-tip=${tip}`);
    await this.#git([...FETCH, ...tips], [...new Set(refs)]);
  }

  #git(command: string[], refs: string[], env?: object): Promise<string> {
    return this.repository.read([...command, '--', this.#remote, ...refs], {
      env: { ...this.repository.env, GIT_TERMINAL_PROMPT: '0', ...env },
    });
  }

  async #insist(work: () => Promise<void>): Promise<void> {
    for (let tries = 0; ; tries++) {
      try {
        return await work();
      } catch (cause) {
        if (tries < PAUSES_MS.length) await pause(PAUSES_MS[tries]);
        else {
          const said = String(Object(cause).details?.stderr ?? Object(cause).message).trim();
          throw new CairnError('REMOTE_FAILED', `The git remote "${this.#remote}" failed: ${said}`, {
            hint: 'The coordinator and all workers must fetch from, and push to, refs/cairn/ of one repository.',
            cause,
          });
        }
      }
    }
  }
}

export function refOf({ folder, commit }: Envelope): string {
  return `${folder}/${commit}`;
}
