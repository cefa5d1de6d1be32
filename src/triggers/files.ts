import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../workspace/replace-file.ts';
import { isFile } from '../workspace/text-file.ts';
import { PROMPT_WORKFLOW } from './job.ts';

/** What triggers keep beside the journal. A signing secret is here so that a copy of the journal holds none. */
export class TriggerFiles {
  readonly #dir: string;

  constructor(stateDir: string) {
    this.#dir = join(stateDir, 'triggers');
  }

  /** As a file, a bare prompt resumes like any other workflow. */
  promptWorkflow(): string {
    const file = join(this.#dir, 'prompt.yaml');
    if (!isFile(file)) this.#write(file, PROMPT_WORKFLOW);
    return file;
  }

  secret(routine: number): string | undefined {
    return isFile(this.#secretFile(routine)) ? readFileSync(this.#secretFile(routine), 'utf8') : undefined;
  }

  keepSecret(routine: number, secret: string): void {
    this.#write(this.#secretFile(routine), secret);
  }

  forgetSecret(routine: number): void {
    rmSync(this.#secretFile(routine), { force: true });
  }

  #secretFile(routine: number): string {
    return join(this.#dir, `${routine}.secret`);
  }

  #write(file: string, text: string): void {
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.#dir, '.gitignore'), '*\n');
    replaceFile(file, text, { mode: 0o600 });
  }
}
