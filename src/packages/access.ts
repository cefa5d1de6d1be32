import type { AnyNode } from 'acorn';
import { simple as walk } from 'acorn-walk';
import { isRecord } from '../core/json.ts';
import { excerpt, shellWord } from '../core/text.ts';
import { PATTERN_KINDS } from '../formats/graph/kinds/patterns.ts';
import type { Plan } from '../formats/graph/plan.ts';
import { hasExpression } from '../formats/graph/templates.ts';
import { importedAs, plannedCalls, scriptCalls } from '../formats/module/scan.ts';
import { fieldsOf, type ParsedFile } from '../formats/syntax.ts';
import type { Contract } from '../steps/skill/contract.ts';

/** What a workflow asks for, as far as its text shows. */
export interface Access {
  /** It has JavaScript, which runs with the user's access and can do more than is listed. */
  code: boolean;
  /** The kinds of step in a graph, or what a script imports from Cairn. */
  steps: string[];
  /** Those that it names. */
  agents: string[];
  sandboxes: string[];
  commands: string[];
  /** MCP servers, by address or command. */
  servers: string[];
  env: string[];
}

type List = Exclude<keyof Access, 'code'> | 'skills';

const DEFAULT_SANDBOX = 'workspace-write';
const SCRIPT_FILE = /\.[cm]?[jt]s$/i;
const VARIABLE = /(?<![\w/-])env(?:\.\??(\w+)|\[\s*\\?['"](\w+))/g;

/** Adds up what the parts of a workflow ask for. */
export class Asks {
  readonly #lists = new Map<List, Set<string>>();
  #code = false;

  get access(): Access {
    const names = ['steps', 'agents', 'sandboxes', 'commands', 'servers', 'env'] as const;
    return { code: this.#code, ...Object.fromEntries(names.map((name) => [name, this.list(name)])) } as Access;
  }

  list(name: List): string[] {
    return [...(this.#lists.get(name) ?? [])].sort();
  }

  add(name: List, ...values: unknown[]): void {
    const list = this.#lists.get(name) ?? new Set();
    for (const value of values.flat()) if (typeof value === 'string') list.add(value);
    this.#lists.set(name, list);
  }

  merge(other: Asks): void {
    for (const [name, values] of other.#lists) this.add(name, [...values]);
  }

  readText(file: string, text: string): void {
    const isCode = SCRIPT_FILE.test(file);
    this.#code ||= isCode;
    if (isCode)
      this.add(
        'env',
        [...text.matchAll(VARIABLE)].map(([, dotted, quoted]) => dotted ?? quoted),
      );
  }

  readPlan({ graph, nodes }: Plan): void {
    this.add('env', graph.requiredEnv);
    this.#readSettings({ mcp: graph.mcp, outputs: graph.outputs });
    for (const { action, check, control } of nodes) {
      this.#readSettings({ ...control, check: undefined });
      for (const { kind, step } of check ? [action, check] : [action]) {
        const [name = ''] = Object.keys(kind.fields);
        const { plan, steps: _, ...own } = step;
        if (name === 'steps') this.readPlan(plan as Plan);
        else this.add('steps', name);
        if (name === 'run' || name === 'program') this.add('commands', commandLine(step[name]));
        if (name === 'skill') this.add('skills', step.skill);
        const isAgent = name === 'agent' || name in PATTERN_KINDS;
        if (isAgent && !step.sandbox && !Object(step.role).sandbox && !step.cache)
          this.add('sandboxes', DEFAULT_SANDBOX);
        this.#readSettings(own);
      }
    }
  }

  /** `agentName` is what a script of another tool calls its agent function. */
  readScript(parsed: ParsedFile, agentName = importedAs(parsed, 'cairnflow/script', 'agent')): void {
    for (const node of parsed.program.body) {
      if (node.type !== 'ImportDeclaration' || !String(node.source.value).startsWith('cairnflow')) continue;
      const names = node.specifiers.map((each) => (each.type === 'ImportSpecifier' ? Object(each.imported).name : '*'));
      this.add(
        'steps',
        names.filter((name) => name !== 'workflow'),
      );
    }
    if (agentName) this.add('steps', 'agent');
    for (const { options, isSkill } of [...plannedCalls(parsed), ...scriptCalls(parsed, agentName)]) {
      this.#readSettings(options);
      if (!('sandbox' in options) && !options.cache && !isSkill) this.add('sandboxes', DEFAULT_SANDBOX);
    }
    const exec = importedAs(parsed, 'cairnflow', 'exec');
    const isExec = (node: AnyNode) => node.type === 'Identifier' && node.name === exec;
    walk(parsed.program, {
      TaggedTemplateExpression: ({ tag, quasi }) => {
        if (!isExec(tag.type === 'CallExpression' ? tag.callee : tag)) return;
        this.add('commands', commandLine(parsed.code.slice(quasi.start + 1, quasi.end - 1)));
        const options = tag.type === 'CallExpression' ? tag.arguments[0] : undefined;
        if (options?.type === 'ObjectExpression') this.add('sandboxes', fieldsOf(options).fields.sandbox);
      },
      // Patterns and roles take skills too.
      ObjectExpression: (node) => {
        if (
          node.properties.some((each) => Object(Object(each).key).name === 'skills') &&
          parsed.code.includes('cairnflow/patterns')
        )
          this.add('skills', fieldsOf(node).fields.skills);
      },
    });
  }

  readContract({ effect, completion, needs }: Contract): void {
    if (effect) this.add('sandboxes', effect === 'read' ? 'readonly' : DEFAULT_SANDBOX);
    this.add('commands', completion?.run && commandLine(completion.run));
    this.add('env', needs?.env);
  }

  /** At any depth, since roles and patterns hold settings of their own. */
  #readSettings(value: unknown, key?: string): void {
    const list = ({ using: 'agents', sandbox: 'sandboxes', skills: 'skills' } as Record<string, List>)[key ?? ''];
    if (typeof value === 'string') {
      if (hasExpression(value))
        this.add(
          'env',
          [...value.matchAll(VARIABLE)].map(([, dotted, quoted]) => dotted ?? quoted),
        );
      else if (typeof list === 'string') this.add(list, value);
    } else if (Array.isArray(value)) for (const item of value) this.#readSettings(item, key);
    else if (isRecord(value)) {
      if (key === 'mcp') this.add('servers', Object.values(value).map(describeServer));
      // Data may have keys of any name.
      const isData = key === 'data' || DATA_FIELDS.includes(key ?? '');
      for (const [name, inner] of Object.entries(value)) this.#readSettings(inner, isData ? 'data' : name);
    }
  }
}

const DATA_FIELDS = [
  'with',
  'value',
  'output',
  'outputs',
  'schema',
  'request',
  'stdin',
  'env',
  'forEach',
  'approve',
  'confirm',
];

function describeServer(server: unknown): string {
  const { url, command, args = [] } = Object(server);
  return url ?? commandLine([command, ...args]);
}

function commandLine(command: unknown): string {
  return excerpt(
    Array.isArray(command) ? command.map((word) => shellWord(String(word))).join(' ') : String(command),
    2000,
  );
}
