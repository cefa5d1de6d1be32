import { isRecord } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import type { Contract } from '../../steps/skill/contract.ts';

/** What a workflow asks for, as far as its text shows. */
export interface Access {
  /** It has JavaScript, which runs with the user's access and can do more than is listed. */
  code: boolean;
  /** The kinds of step in a graph, or what a script imports from Cairn. */
  steps: string[];
  /** Those that it names. */
  agents: string[];
  /** A command that names none has `none`. */
  sandboxes: string[];
  commands: string[];
  /** MCP servers, by address or command. */
  servers: string[];
  /** The variables that it reads. `*` stands for any. */
  env: string[];
}

type List = Exclude<keyof Access, 'code'> | 'skills';

export const AGENTS_SANDBOX = 'workspace-write';

const LIST_OF_SETTING = new Map<string, List>([
  ['using', 'agents'],
  ['sandbox', 'sandboxes'],
  ['skills', 'skills'],
]);
/** What these hold may have keys of any name. */
const DATA_FIELDS = 'with value output outputs schema request stdin env forEach approve confirm args'.split(' ');
const EXPRESSION = /\$\{\{.*?\}\}/gs;
const VARIABLE = /(?:\bprocess\.|(?<![\w./'"-]))env\b(?:\??\.\??(\w+)|\[\s*['"](\w+)['"]\s*\])?/g;

/** Adds up what the parts of a workflow ask for. */
export class Asks {
  code = false;
  readonly #lists = new Map<List, Set<string>>();

  get access(): Access {
    const names = ['steps', 'agents', 'sandboxes', 'commands', 'servers', 'env'] as const;
    return { code: this.code, ...Object.fromEntries(names.map((name) => [name, this.list(name)])) } as Access;
  }

  list(name: List): string[] {
    return [...(this.#lists.get(name) ?? [])].sort();
  }

  /** Takes a text or a list of them, and nothing of any other value. */
  add(name: List, values: unknown): void {
    const list = this.#lists.get(name) ?? new Set();
    for (const value of [values].flat()) if (typeof value === 'string') list.add(value);
    this.#lists.set(name, list);
  }

  merge(other: Asks): void {
    this.code ||= other.code;
    for (const [name, values] of other.#lists) this.add(name, [...values]);
  }

  /** Never shortened, since what matters could then stand at its end. */
  addCommand(command: unknown, sandbox: unknown): void {
    this.add('commands', commandLine(command));
    this.add('sandboxes', sandbox ?? 'none');
  }

  addVariablesOf(expressions: string[]): void {
    for (const [, dotted, quoted] of expressions.join('\n').matchAll(VARIABLE))
      this.add('env', dotted ?? quoted ?? '*');
  }

  addContract({ effect, completion, needs }: Contract): void {
    const sandbox = effect === 'read' ? 'readonly' : undefined;
    if (effect) this.add('sandboxes', sandbox ?? AGENTS_SANDBOX);
    if (completion?.run) this.addCommand(completion.run, sandbox);
    this.add('env', needs?.env);
  }

  /** At any depth, since roles and patterns hold settings of their own. */
  addSettings(value: unknown, key = '', isData = false): void {
    if (typeof value === 'string') {
      const expressions = value.match(EXPRESSION);
      const list = LIST_OF_SETTING.get(key);
      if (expressions) this.addVariablesOf(expressions);
      else if (list && !isData) this.add(list, value);
    } else if (Array.isArray(value)) for (const item of value) this.addSettings(item, key, isData);
    else if (isRecord(value)) {
      if (key === 'mcp' && !isData) this.add('servers', Object.values(value).map(describeServer));
      for (const [name, inner] of Object.entries(value))
        this.addSettings(inner, name, isData || DATA_FIELDS.includes(key));
    }
  }
}

function describeServer(server: unknown): string {
  const { url, command, args = [] } = Object(server);
  return url ?? commandLine([command, args].flat());
}

function commandLine(command: unknown): string {
  return Array.isArray(command) ? command.map((word) => shellWord(String(word))).join(' ') : String(command).trim();
}
