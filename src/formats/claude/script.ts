import { compileFunction } from 'node:vm';
import type { ExportNamedDeclaration } from 'acorn';
import { CairnError } from '../../core/errors.ts';
import { isRecord } from '../../core/json.ts';
import type { LoadedWorkflow, WorkflowMeta } from '../../core/workflow.ts';
import { hasExports, scriptCalls } from '../module/scan.ts';
import { literalOf, type ParsedFile, placeIn } from '../syntax.ts';
import { type ChildCaller, scriptGlobals } from './globals.ts';

const OPENING = 'return (async () => {';

export function isClaudeScript(parsed: ParsedFile): boolean {
  const importsCairn = parsed.program.body.some(
    (node) => node.type === 'ImportDeclaration' && String(node.source.value).startsWith('cairnflow'),
  );
  return metaStatement(parsed) !== undefined && !hasExports(parsed, 'ExportDefault') && !importsCairn;
}

/** The file is neither a module nor a script: `meta` is lifted out, and the rest is the body of an async function. */
export function loadClaudeScript(parsed: ParsedFile, callChild: ChildCaller): Omit<LoadedWorkflow, 'source'> {
  const statement = metaStatement(parsed)!;
  const foreign = parsed.program.body.find((node) => node !== statement && /^(?:Import|Export)/.test(node.type));
  if (foreign) {
    throw new CairnError('SYNTAX_ERROR', 'A Claude Code script can import nothing, and export only `meta`.', {
      place: placeIn(parsed, foreign),
      hint: 'To use modules, write it as `export default workflow(...)`. `cairn init` shows how.',
    });
  }

  const { code, file } = parsed;
  const body = (
    code.slice(0, statement.start) +
    ' '.repeat('export'.length) +
    code.slice(statement.start + 'export'.length)
  ).replace(/^#!/, '//');
  const run = (args: unknown) => {
    const globals = scriptGlobals(args, callChild);
    const script = compileFunction(`${OPENING}${body}\n})();`, Object.keys(globals), {
      filename: file,
      columnOffset: -OPENING.length,
    });
    return script(...Object.values(globals));
  };
  return { workflow: { meta: claudeMeta(parsed), run }, calls: scriptCalls(parsed, 'agent') };
}

export function claudeMeta(parsed: ParsedFile): WorkflowMeta {
  const { declaration } = metaStatement(parsed)!;
  const meta = literalOf(declaration?.type === 'VariableDeclaration' ? declaration.declarations[0]!.init : undefined);
  if (!isRecord(meta) || typeof meta.name !== 'string') {
    throw new CairnError('LOAD_FAILED', '`meta` must have a `name`, and hold only literals.', {
      place: placeIn(parsed, declaration!),
      hint: "Write `export const meta = { name: 'review', description: '...' }`.",
    });
  }
  const phases = Array.isArray(meta.phases) ? meta.phases.map((phase) => String(phase?.title ?? phase)) : undefined;
  return { name: meta.name, description: typeof meta.description === 'string' ? meta.description : undefined, phases };
}

function metaStatement({ program }: ParsedFile): ExportNamedDeclaration | undefined {
  return program.body.find((node): node is ExportNamedDeclaration => {
    if (node.type !== 'ExportNamedDeclaration' || node.declaration?.type !== 'VariableDeclaration') return false;
    const { id } = node.declaration.declarations[0]!;
    return id.type === 'Identifier' && id.name === 'meta';
  });
}
