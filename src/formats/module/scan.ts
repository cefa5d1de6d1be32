import type { AnyNode, CallExpression } from 'acorn';
import { simple as walk } from 'acorn-walk';
import type { PlannedCall } from '../../core/workflow.ts';
import { fieldsOf, literalOf, NOT_LITERAL, type ParsedFile, placeIn } from '../syntax.ts';

/** The agent calls of a module, as far as its text shows them. */
export function plannedCalls(parsed: ParsedFile): PlannedCall[] {
  const plan = (call: CallExpression, options: AnyNode | undefined, usingMayComeLater: boolean): PlannedCall => {
    const { fields, complete } = optionsOf(options);
    const certain = complete && fields.using !== NOT_LITERAL && !(usingMayComeLater && fields.using === undefined);
    return { place: placeIn(parsed, call), options: literalsOnly(fields), certain };
  };
  return [
    ...callsOf(parsed, importedAs(parsed, 'cairnflow', 'agent')).map((call) => plan(call, call.arguments[1], false)),
    ...callsOf(parsed, importedAs(parsed, 'cairnflow', 'conversation')).map((call) =>
      plan(call, call.arguments[0], true),
    ),
    ...callsOf(parsed, importedAs(parsed, 'cairnflow', 'skill')).map((call) => {
      const { options, ...planned } = plan(call, call.arguments[2], false);
      const skills = [literalOf(call.arguments[0]), options.skills].flat().filter((name) => typeof name === 'string');
      return { ...planned, options: { ...options, skills }, isSkill: true };
    }),
  ];
}

/** The same for a script of another tool, whose other options are only wishes and seldom name an agent. */
export function scriptCalls(parsed: ParsedFile, name: string | undefined): PlannedCall[] {
  const namesAgents = /\busing\s*[:,}]/.test(parsed.code);
  return callsOf(parsed, name).map((call) => {
    const { fields, complete } = optionsOf(call.arguments[1]);
    const certain = fields.using !== NOT_LITERAL && (complete || !namesAgents);
    return { place: placeIn(parsed, call), options: literalsOnly({ using: fields.using ?? undefined }), certain };
  });
}

export function optionsOf(node: AnyNode | undefined): ReturnType<typeof fieldsOf> {
  return node?.type === 'ObjectExpression' ? fieldsOf(node) : { fields: {}, complete: !node };
}

/** The literal fields of `workflow({ ... })`, if the module has such a call. */
export function declaredMeta(parsed: ParsedFile): Record<string, unknown> | undefined {
  const calls = callsOf(parsed, importedAs(parsed, 'cairnflow', 'workflow'));
  const exported = parsed.program.body.find((node) => node.type === 'ExportDefaultDeclaration')?.declaration;
  const meta = (calls.find((call) => call === exported) ?? calls.at(-1))?.arguments[0];
  return meta && (meta.type === 'ObjectExpression' ? literalsOnly(fieldsOf(meta).fields) : {});
}

export function callsOf({ program }: ParsedFile, name: string | undefined): CallExpression[] {
  const calls: CallExpression[] = [];
  if (name === undefined) return calls;
  walk(program, {
    CallExpression(node) {
      if (node.callee.type === 'Identifier' && node.callee.name === name) calls.push(node);
    },
  });
  return calls;
}

export function importedAs({ program }: ParsedFile, source: string, name: string): string | undefined {
  return program.body
    .flatMap((node) => (node.type === 'ImportDeclaration' && node.source.value === source ? node.specifiers : []))
    .find(
      (node) => node.type === 'ImportSpecifier' && node.imported.type === 'Identifier' && node.imported.name === name,
    )?.local.name;
}

export function hasExports({ program }: ParsedFile, kind = 'Export'): boolean {
  return program.body.some(({ type }) => type.startsWith(kind));
}

function literalsOnly(fields: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [name, value === NOT_LITERAL ? undefined : value]),
  );
}
