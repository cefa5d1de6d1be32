import { type AnyNode, type Expression, type ObjectExpression, parse, type Program } from 'acorn';
import { CairnError } from '../core/errors.ts';
import { onDemand } from '../core/library.ts';

const sucrase = onDemand<typeof import('sucrase')>('#dist/sucrase');

export interface ParsedFile {
  file: string;
  /** JavaScript, with the lines of the original. */
  code: string;
  program: Program;
}

export const NOT_LITERAL = Symbol('not a literal');

export function parseFile(file: string, text: string): ParsedFile {
  try {
    const code = /\.[cm]?ts$/i.test(file) ? stripTypes(text) : text;
    // Only a Claude Code script may return from its top level.
    const allowReturnOutsideFunction = /\bexport\s+const\s+meta\b/.test(code);
    return {
      file,
      code,
      program: parse(code, {
        ecmaVersion: 'latest',
        sourceType: 'module',
        locations: true,
        allowReturnOutsideFunction,
      }),
    };
  } catch (error) {
    const { loc, message } = Object(error);
    if (!loc) throw error;
    // Acorn counts columns from 0 and Sucrase from 1.
    const column = loc.column + ('raisedAt' in Object(error) ? 1 : 0);
    throw new CairnError(
      'SYNTAX_ERROR',
      `${message.replace(/ \(\d+:\d+\)$/, '')}.\n${quoteLine(text, loc.line, column)}`,
      {
        place: `${file}:${loc.line}:${column}`,
        hint: 'Mend that line and run the command again.',
      },
    );
  }
}

export function placeIn({ file }: ParsedFile, { loc }: AnyNode): string {
  return `${file}:${loc!.start.line}:${loc!.start.column + 1}`;
}

/** The value of an expression that needs no code to be run. */
export function literalOf(node: AnyNode | null | undefined): unknown {
  const whole = <T>(value: T, parts: unknown[]) => (parts.includes(NOT_LITERAL) ? NOT_LITERAL : value);
  switch (node?.type) {
    case 'Literal':
      return node.value;
    case 'TemplateLiteral':
      return node.expressions.length === 0 ? node.quasis[0]!.value.cooked : NOT_LITERAL;
    case 'UnaryExpression':
      return node.argument.type === 'Literal' && node.operator === '-' ? -Number(node.argument.value) : NOT_LITERAL;
    case 'BinaryExpression': {
      const parts = [literalOf(node.left), literalOf(node.right)];
      return node.operator === '+' && parts.every((part) => typeof part === 'string') ? parts.join('') : NOT_LITERAL;
    }
    case 'ArrayExpression': {
      const items = node.elements.map(literalOf);
      return whole(items, items);
    }
    case 'ObjectExpression': {
      const { fields, complete } = fieldsOf(node);
      return complete ? whole(fields, Object.values(fields)) : NOT_LITERAL;
    }
    default:
      return NOT_LITERAL;
  }
}

/** Each field's literal value or `NOT_LITERAL`. It is not `complete` if a spread or a computed key may add more. */
export function fieldsOf({ properties }: ObjectExpression): { fields: Record<string, unknown>; complete: boolean } {
  const plain = properties.flatMap((property) =>
    property.type === 'Property' && !property.computed ? [property] : [],
  );
  const nameOf = (key: Expression) => (key.type === 'Identifier' ? key.name : String(literalOf(key)));
  return {
    fields: Object.fromEntries(plain.map(({ key, value }) => [nameOf(key), literalOf(value)])),
    complete: plain.length === properties.length,
  };
}

function stripTypes(text: string): string {
  return sucrase().transform(text, { transforms: ['typescript'], disableESTransforms: true }).code;
}

function quoteLine(text: string, line: number, column: number): string {
  const start = Math.max(0, column - 60);
  const shown = (text.split('\n', line).at(-1) ?? '').slice(start, column + 40).replaceAll('\t', ' ');
  return `  ${shown}\n  ${' '.repeat(Math.max(0, column - 1 - start))}^`;
}
