import { simple as walk } from 'acorn-walk';
import { importedAs, optionsOf, plannedCalls, scriptCalls } from '../../formats/module/scan.ts';
import { fieldsOf, literalOf, type ParsedFile } from '../../formats/syntax.ts';
import { AGENTS_SANDBOX, type Asks } from './asks.ts';

/** `agentName` is what a script of another tool calls its agent function. */
export function addScript(
  parsed: ParsedFile,
  asks: Asks,
  agentName = importedAs(parsed, 'cairnflow/script', 'agent'),
): void {
  const { program, code } = parsed;
  const imports = program.body
    .filter((node) => node.type === 'ImportDeclaration')
    .filter(({ source }) => String(source.value).startsWith('cairnflow'));
  const names = imports.flatMap(({ specifiers }) =>
    specifiers.map((each) => Object(Object(each).imported).name ?? '*'),
  );
  const hasPatterns = imports.some(({ source }) => source.value === 'cairnflow/patterns');
  asks.code = true;
  asks.add('steps', [...names.filter((name) => name !== 'workflow'), agentName && 'agent']);
  asks.addVariablesOf(code.match(/\bprocess\.env\b\S*/g) ?? []);
  for (const { options, isSkill } of [...plannedCalls(parsed), ...scriptCalls(parsed, agentName)]) {
    asks.addSettings(options);
    if (!('sandbox' in options || 'cache' in options || isSkill)) asks.add('sandboxes', AGENTS_SANDBOX);
  }

  const exec = importedAs(parsed, 'cairnflow', 'exec');
  walk(program, {
    TaggedTemplateExpression({ tag, quasi }) {
      const [callee, options] = tag.type === 'CallExpression' ? [tag.callee, tag.arguments[0]] : [tag];
      if (callee.type === 'Identifier' && callee.name === exec)
        asks.addCommand(code.slice(quasi.start + 1, quasi.end - 1), optionsOf(options).fields.sandbox);
    },
    // Patterns and roles take skills too.
    ObjectExpression: (node) => hasPatterns && asks.add('skills', fieldsOf(node).fields.skills),
  });
}

/** What a Claude Code script calls as `workflow('NAME')`. */
export function childrenNamedIn({ program }: ParsedFile): string[] {
  const names: unknown[] = [];
  walk(program, {
    CallExpression({ callee, arguments: [name] }) {
      if (callee.type === 'Identifier' && callee.name === 'workflow') names.push(literalOf(name));
    },
  });
  return names.filter((name) => typeof name === 'string');
}
