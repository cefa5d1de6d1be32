import { customAgent, isSimulated } from '../../agents/registry.ts';
import type { StepRecord } from '../../core/history.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import { toJsonSchema } from '../../core/schema/json-schema.ts';
import type { Infer, Schema } from '../../core/schema/types.ts';
import { excerpt } from '../../core/text.ts';
import { Branch } from '../../engine/branch.ts';
import type { Effect } from '../../engine/effect.ts';
import { expect } from '../../engine/options.ts';
import type { Pass } from '../../engine/pass.ts';
import { performDeclared } from '../artifacts/index.ts';
import { declareEnv, queueOf, withDefaultTimeout } from '../process-options.ts';
import { cannotWrite, sandboxIdentity, sandboxOf } from '../sandbox.ts';
import { readerFor } from '../stored-value.ts';
import { isolated } from '../worktree/index.ts';
import { withCache } from './cache.ts';
import type { AgentCall } from './call.ts';
import type { Question } from './dialogue.ts';
import { namedDefault } from './installed.ts';
import { type AgentOptions, checkAgentOptions } from './options.ts';
import { loadSkill, type Skill } from './skills.ts';

/** @internal What other steps that are built on an agent call may add to it. */
export interface Extras extends Partial<Pick<Question, 'earlier' | 'inherited' | 'checks'>> {
  /** Joins the identity. */
  after?: unknown;
  lenient?: boolean;
  /** The skill whose contract the caller keeps. */
  performs?: Skill;
  /** Hears of the answer as it was stored, just before the workflow does. */
  onAnswer?(stored: unknown, record: StepRecord): void;
}

let machinery: Promise<typeof import('./call.ts')> | undefined;

/** Gives the final text, or with `schema` the validated value. Throws if the call fails. */
export function agent<const S extends Schema>(prompt: string, options: AgentOptions & { schema: S }): Promise<Infer<S>>;
export function agent(prompt: string, options?: AgentOptions & { schema?: undefined }): Promise<string>;
export function agent(prompt: string, options?: AgentOptions): Promise<unknown>;
export async function agent(prompt: string, options: AgentOptions = {}): Promise<unknown> {
  return await askAgent(prompt, options);
}

/** @internal Left out of the declarations, which would otherwise need `@types/node`. */
export function askAgent(prompt: string, options: AgentOptions, extras: Extras = {}): Promise<unknown> {
  const branch = Branch.current('agent()');
  const {
    pass,
    setting: { workspace },
  } = branch;
  const { config } = pass.project;
  expect(typeof prompt === 'string' && /\S/.test(prompt), 'The prompt', 'a text that is not blank', prompt);
  checkAgentOptions(options, config);
  if (options.isolation)
    return isolated(prompt, options.label, () => askAgent(prompt, { ...options, isolation: undefined }, extras));

  const { using, model, effort, system, mcp, instructions } = options;
  const sandbox = sandboxOf(branch, options.sandbox ?? (options.cache && 'readonly'));
  const schema = options.schema ? { given: options.schema, json: toJsonSchema(options.schema) } : undefined;
  if (schema) checkSchema(schema.json);
  const skills = options.skills?.map((reference) => loadSkill(branch, reference));
  const settings = { model, effort, system, mcp, instructions, skills };
  const simulated =
    pass.history.options.mock ||
    isSimulated([using ?? namedDefault(pass.history.options, pass.project)].flat()[0], config);
  for (const server of Object.values(mcp ?? {})) declareEnv(pass, 'url' in server ? server.headers : server.env);
  const env = declareEnv(pass, options.env);

  const question = {
    prompt,
    schema,
    earlier: extras.earlier ?? [],
    inherited: extras.inherited,
    checks: extras.checks ?? [],
  };
  const isHosted = [using, namedDefault(pass.history.options, pass.project)].flat().includes('host');
  const onCopy = !isHosted && queueOf(pass, options) !== undefined;
  let call: AgentCall | undefined;
  const effect: Effect = {
    kind: 'agent',
    identity: {
      ...settings,
      sandbox: sandboxIdentity(sandbox),
      prompt,
      env,
      simulated,
      using: namedAgents(pass, using),
      schema: schema?.json,
      skills: skills?.map(({ hash }) => hash),
      after: extras.after,
      ...(options.boardTools && { boardTools: true }),
    },
    title: excerpt(pass.secrets.mask(prompt)),
    request: {
      prompt,
      using,
      model,
      effort,
      system,
      sandbox: options.sandbox,
      schema: schema?.json,
      skills: skills?.map(({ name }) => name),
    },
    options: withDefaultTimeout(pass, options),
    site: new Error(),
    simulated,
    external: true,
    files: { workspace, readOnly: simulated || cannotWrite(pass, sandbox), onCopy },
    resultSchema: (schema?.json ?? { type: 'string', default: '' }) as {},
    // Its edits are in the files, and making them again would make them twice.
    isStale: (since, record) => since.files && !record.result!.wrote,
    async admit(task) {
      for (const skill of skills?.filter(({ hasContract }) => hasContract) ?? []) {
        const { checkIsGuidance, checkNeeds } = await import('../skill/needs.ts');
        if (skill !== extras.performs) checkIsGuidance(skill.dir);
        const profiles = [sandbox?.profile, pass.history.options.sandbox];
        if (!simulated) checkNeeds(skill.dir, pass.project, { env: options.env, mcp: mcp ?? {}, profiles });
      }
      // One promise for all, so that the calls of a fan-out reach the budget together.
      const { AgentCall } = await (machinery ??= import('./call.ts'));
      return (call ??= new AgentCall(task, {
        question,
        options,
        settings,
        sandbox,
        lenient: extras.lenient === true,
      })).admit();
    },
    run: () => call!.attempt(),
    recover: (error) => call?.recover(error),
    read(stored, record) {
      extras.onAnswer?.(stored, record);
      return readerFor(schema?.given)(stored, record);
    },
  };
  return performDeclared(branch, withCache(pass, effect, options, question.checks), question);
}

/** A custom agent counts by what it stands for, so that editing its entry is like editing the step. */
function namedAgents({ project }: Pass, using: AgentOptions['using']): unknown[] | undefined {
  if (using === undefined) return undefined;
  return [using].flat().map((name) => {
    const custom = customAgent(name, project.config);
    return custom ? [custom.using ?? name, custom.model, custom.effort, custom.system] : name;
  });
}
