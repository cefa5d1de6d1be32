import { join, parse } from 'node:path';
import { type Pass, perPass } from '../../engine/pass.ts';
import type { AgentOptions } from '../../steps/agent/options.ts';
import { readText } from '../../workspace/text-file.ts';
import { splitFrontMatter } from '../front-matter.ts';
import { yaml } from '../yaml.ts';
import { claudeHomes, filesIn } from './homes.ts';

type AgentType = Pick<AgentOptions, 'system' | 'model' | 'effort' | 'sandbox'>;

const EDITING_TOOL = /\b(?:Write|Edit|MultiEdit|NotebookEdit|Bash)\b|\*/;

const BUILT_IN: Record<string, AgentType> = {
  'general-purpose': {},
  explore: { sandbox: 'readonly', system: 'Search and read the code to answer the question. Change nothing.' },
  plan: {
    sandbox: 'readonly',
    system: 'Study the code and give a plan that someone else can carry out. Change nothing.',
  },
};

const typesOf = perPass(({ project }) => {
  const types = new Map(Object.entries(BUILT_IN));
  for (const { dir, prefix } of claudeHomes(project).reverse()) {
    for (const file of filesIn(join(dir, 'agents'), /\.md$/i, { recursive: true })) {
      const { name, type } = readAgentType(file);
      types.set(`${prefix}${name}`.toLowerCase(), type);
    }
  }
  return types;
});

/** What a script's `agentType` means on any agent: the instructions, model and access of that definition. */
export function agentType(pass: Pass, name: string): AgentType {
  const type = typesOf(pass).get(name.toLowerCase());
  if (!type) pass.notice(`There is no agent type "${name}" in .claude/agents, so a general agent takes its place.`);
  return type ?? {};
}

function readAgentType(file: string): { name: string; type: AgentType } {
  const { yaml: head = '', body } = splitFrontMatter(readText(file));
  // Each field is parsed alone: a description is often not valid YAML, and would swallow the `tools` below it.
  const entries = head.split(/^(?=[\w-]+:)/m);
  const field = (name: string) => {
    const entry = entries.find((each) => each.startsWith(`${name}:`));
    try {
      return entry && Object(yaml().load(entry))[name]?.toString();
    } catch {
      return entry!.slice(name.length + 1).trim();
    }
  };
  const [model, tools = '*', denied = ''] = [field('model'), field('tools'), field('disallowedTools')];
  const sandbox = EDITING_TOOL.test(tools) && !/\b(?:Write|Edit)\b/.test(denied) ? undefined : 'readonly';
  const type: AgentType = {
    system: body.trim() || undefined,
    model: model === 'inherit' ? undefined : model,
    effort: field('effort'),
    sandbox,
  };
  return { name: field('name') ?? parse(file).name, type };
}
