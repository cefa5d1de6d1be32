import { type BoardRights, KINDS } from '../core/board.ts';
import type { Findings } from '../core/findings.ts';
import type { Infer, Schema } from '../core/schema/types.ts';
import { paragraphs } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { checkOptions, expect } from '../engine/options.ts';
import { perform } from '../engine/perform.ts';
import { askAgent } from '../steps/agent/agent.ts';
import { AGENT_OPTIONS, type AgentOptions } from '../steps/agent/options.ts';
import { board } from '../steps/board/index.ts';
import { askWithEvidence, findings, type FindingsOptions } from './findings.ts';
import { denial, guardOf } from './rights.ts';

export interface RoleDefinition extends Omit<FindingsOptions, 'instructions' | 'label'> {
  name: string;
  /** Added to the system prompt of each of its calls. */
  instructions?: string;
  /** By default it may read everything and change nothing. */
  board?: BoardRights;
}

/** Each step that is taken through one of these carries the role's name in the journal. */
export interface Role {
  readonly definition: RoleDefinition;
  agent<const S extends Schema>(prompt: string, options: AgentOptions & { schema: S }): Promise<Infer<S>>;
  agent(prompt: string, options?: AgentOptions): Promise<string>;
  findings(prompt: string, options?: FindingsOptions): Promise<Findings>;
  board: typeof board;
}

/** From the tightest to the loosest. */
const SANDBOXES = ['locked-down', 'readonly', 'workspace-write', 'none'];

/** Names an agent with its instructions and its limits. What goes beyond them is refused with `DENIED`, on the record. */
export function role(definition: RoleDefinition): Role {
  checkRole(definition);
  return {
    definition,
    agent: async (prompt: string, options: AgentOptions = {}) =>
      (await callAs(definition, options, (all) => ask(prompt, all))).value as never,
    findings: (prompt, options = {}) => callAs(definition, options, (all) => findings(prompt, all)),
    board: boardOf(definition),
  };
}

/** @internal An agent call that also says which step it was. */
export async function ask(prompt: string, given: FindingsOptions & AgentOptions, after?: unknown) {
  const { requiresEvidence, ...options } = given;
  if (requiresEvidence) {
    const { answer, step } = await askWithEvidence(prompt, given, after);
    return { value: answer, step };
  }
  let step!: string;
  const value = await askAgent(prompt, options, { after, onAnswer: (_stored, { key }) => (step = key) });
  return { value, step };
}

/** @internal Gives `call` the role's settings under the call's own, which cannot loosen its sandbox or its evidence. */
export function callAs<T>(
  definition: RoleDefinition,
  own: FindingsOptions,
  call: (options: FindingsOptions) => Promise<T>,
) {
  const { name: _name, instructions, board: _board, ...settings } = definition;
  return actAs(definition, async () => {
    const { sandbox = settings.sandbox } = own;
    const [asked, allowed] = [SANDBOXES.indexOf(sandbox!), SANDBOXES.indexOf(settings.sandbox!)];
    const isWithin = sandbox === settings.sandbox || settings.sandbox === 'none' || (asked !== -1 && asked < allowed);
    if (settings.sandbox !== undefined && !isWithin)
      await deny(definition, 'sandbox', 'agent', `sandbox ${sandbox}`, `its own is ${settings.sandbox}`);
    const rules = [settings.requiresEvidence, own.requiresEvidence];
    return call({
      ...settings,
      ...Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined)),
      system: paragraphs(instructions, settings.system, own.system) || undefined,
      requiresEvidence: rules.includes('checked') ? 'checked' : rules.includes(true),
    });
  });
}

function actAs<T>({ name, board: rights = {} }: RoleDefinition, work: () => Promise<T>): Promise<T> {
  return Branch.current(`The role ${name}`).fork({ role: { name, board: rights } }, work);
}

function boardOf(definition: RoleDefinition): typeof board {
  const guard = guardOf(definition.name, definition.board ?? {}, {
    entries: (id) => board.read({ id }),
    deny: (tool, input, reason) => deny(definition, 'board', tool, input, reason),
  });
  return {
    write: (entry, options) => actAs(definition, async () => board.write(await guard.write(entry), options)),
    update: (id, changes, options) =>
      actAs(definition, async () => board.update(id, await guard.update(id, changes), options)),
    read: (query = {}, options) => actAs(definition, async () => board.read(await guard.read(query), options)),
    waitFor: (query, options) => actAs(definition, async () => board.waitFor(await guard.read(query), options)),
  };
}

/** A refusal is a step that fails, so that it is on the record even if the workflow catches it. */
function deny({ name }: RoleDefinition, policy: string, tool: string, input: string, reason: string): Promise<never> {
  const branch = Branch.current(tool);
  return perform(branch, {
    kind: 'denial',
    identity: [name, tool, input, reason],
    title: `${tool} by ${name}`,
    options: {},
    site: new Error(),
    run(task) {
      task.note({ denied: { tool, input: branch.pass.toLabel(input) } });
      throw denial(name, policy, tool, reason);
    },
  });
}

function checkRole(definition: RoleDefinition): void {
  const shared = AGENT_OPTIONS.filter((option) => option !== 'schema' && option !== 'label');
  checkOptions('role()', definition, ['name', 'board', 'requiresEvidence', ...shared]);
  const { name, instructions = '', board: rights = {} } = definition;
  expect(typeof name === 'string' && /\S/.test(name), "A role's name", 'a text', name);
  expect(typeof instructions === 'string', "A role's instructions", 'a text', instructions);
  checkOptions("A role's board", rights as object, ['read', 'write', 'update', 'topics']);
  for (const verb of ['read', 'write', 'update'] as const) {
    const kinds = rights[verb] ?? true;
    const isList = Array.isArray(kinds) && kinds.length > 0 && kinds.every((kind) => KINDS.includes(kind));
    expect(typeof kinds === 'boolean' || isList, `board.${verb}`, `true, false or some of ${KINDS.join(', ')}`, kinds);
  }
  const { topics = ['any'] } = rights;
  expect(Array.isArray(topics) && topics.length > 0, 'board.topics', 'a list of names', topics);
}
