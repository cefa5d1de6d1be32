import { customAgent } from '../../agents/registry.ts';
import { CairnError } from '../../core/errors.ts';
import { digest } from '../../core/key.ts';
import { validate } from '../../core/schema/validate.ts';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { Task } from '../../engine/task.ts';
import { type FileSet, readFileSet } from '../../workspace/file-set.ts';
import { namedDefault } from './installed.ts';
import type { AgentOptions } from './options.ts';

/** Each hit is journaled under the same key, so an answer lasts as long as any run that has used it. */
const NEWEST_ANSWER = `
  SELECT value, coalesce(data ->> 'reusedFrom', runs.id) AS origin FROM events JOIN runs ON runs.number = run
  WHERE instr(data, '"cacheKey":') AND data ->> 'cacheKey' = ? ORDER BY seq DESC LIMIT 1`;

const looksOf = perPass(() => new Map<string, Promise<FileSet>>());

/** One agent call's dealings with the answers of other runs. */
export class Lookup {
  readonly #task: Task;
  readonly #question: string;
  readonly #options: AgentOptions;
  #before: FileSet | undefined;

  constructor(task: Task, question: string, options: AgentOptions) {
    this.#task = task;
    this.#question = question;
    this.#options = options;
  }

  async find(): Promise<{ value: unknown } | undefined> {
    const task = this.#task;
    const earlier = task.pass.history.steps.get(task.key);
    // Nobody knows what the files went through while an agent that was cut off had them.
    if (task.info.continued && earlier!.startedAt !== undefined) return undefined;
    const isRedone = earlier ? earlier.voided === 'redo' : task.key === task.pass.history.fork?.stepKey;
    const isRefused = isRedone || (earlier?.voided === 'retry' && !earlier.result?.error);

    await task.effect.files!.workspace.ready?.(task);
    const files = (this.#before = await this.#look());
    if (files.unmatched.length > 0) throw matchesNothing(files.unmatched, task.effect.files!.workspace.dir);
    if (isRefused || task.info.continued) return undefined;

    const cacheKey = this.#keyOf(files);
    const found = task.pass.journal.database.get<{ value: string; origin: string }>(NEWEST_ANSWER, cacheKey);
    if (!found) return undefined;
    const value: unknown = JSON.parse(found.value);
    if (!(await this.#fitsSchema(value))) return undefined;
    task.provenance = { cacheKey, reusedFrom: found.origin };
    return { value };
  }

  async keep(answer: unknown): Promise<unknown> {
    const before = this.#before;
    // Files that cannot be read any more must not cost the answer itself.
    const after = before && (await this.#look().catch(() => undefined));
    if (after && after.content === before.content && after.stamp === before.stamp)
      this.#task.provenance = { cacheKey: this.#keyOf(after) };
    return answer;
  }

  /** All who ask in one turn share one look, and go on together, so that the budget sees a fan-out whole. */
  #look(): Promise<FileSet> {
    const { pass, effect } = this.#task;
    const { dir } = effect.files!.workspace;
    const globs = this.#options.cache!.files;
    const looks = looksOf(pass);
    const name = JSON.stringify([dir, globs]);
    const look = () => {
      looks.delete(name);
      return readFileSet(dir, globs, pass.project.stateDir);
    };
    if (!looks.has(name)) looks.set(name, nextTurn().then(look));
    return looks.get(name)!;
  }

  #keyOf({ content }: FileSet): string {
    const { pass } = this.#task;
    return digest(pass.fingerprint([this.#question, content, defaultsOf(pass, this.#options)]));
  }

  /** A Standard Schema can have rules that its JSON Schema, and so the key, lacks. */
  async #fitsSchema(value: unknown): Promise<boolean> {
    const { schema } = this.#options;
    return !schema || 'value' in (await validate(schema, value));
  }
}

let turn: Promise<unknown> | undefined;

function nextTurn(): Promise<unknown> {
  return (turn ??= new Promise(setImmediate).then(() => (turn = undefined)));
}

/** What the run chooses for the call. A step's key leaves it out, but another agent's answer is not this one's. */
function defaultsOf({ history: { options }, project }: Pass, { using, model }: AgentOptions): unknown {
  const { config } = project;
  const agent = namedDefault(options, project);
  const isDefault = using === undefined || [using].flat().includes(agent!);
  const custom = agent === undefined ? undefined : customAgent(agent, config);
  return [
    options.cwd,
    options.sandbox,
    config.models,
    isDefault && [agent, model ?? options.model ?? config.model],
    isDefault && custom && [custom.using, custom.model, custom.effort, custom.system],
  ];
}

function matchesNothing(globs: string[], dir: string): CairnError {
  return new CairnError('FILE_MISSING', `In \`cache.files\`, no file matches ${globs.join(' or ')}.`, {
    hint: `An answer that rested on no file would be reused for ever. Globs start at ${dir}.`,
  });
}
