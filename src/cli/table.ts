import { excerpt, indent, textOrJson } from '../core/text.ts';
import { type Paint, printable, type Style } from './terminal.ts';

const MAX_CELL_LENGTH = 80;

const STYLES: Record<string, Style> = {
  succeeded: 'green',
  ok: 'green',
  failed: 'red',
  running: 'cyan',
  partial: 'yellow',
  waiting: 'yellow',
  interrupted: 'yellow',
  warning: 'yellow',
};

export function paintStatus(status: string, paint: Paint): string {
  return paint(STYLES[status.trim().split(' ')[0]!] ?? 'dim', status);
}

/** Rows under their keys. A column named `status` is coloured. No rows give the empty text. */
export function table(rows: Record<string, string | number>[], paint: Paint): string {
  if (rows.length === 0) return '';
  const names = Object.keys(rows[0]!);
  const cells = rows.map((row) =>
    names.map((name) =>
      printable(excerpt(String(row[name]), name === 'run' || name === 'file' ? 300 : MAX_CELL_LENGTH)),
    ),
  );
  const widths = names.map((name, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]!.length), name.length),
  );
  const pad = (row: string[]) =>
    row.map((cell, column) => (column === names.length - 1 ? cell : cell.padEnd(widths[column]!)));
  const body = cells.map((row) =>
    pad(row).map((cell, column) => (names[column] === 'status' ? paintStatus(cell, paint) : cell)),
  );
  return [paint('dim', pad(names).join('  ').toUpperCase()), ...body.map((row) => row.join('  '))].join('\n');
}

/** Each field that has something to say, with long ones below their name. */
export function fields(values: object, paint: Paint): string {
  const isEmpty = (value: unknown) =>
    value === null || value === undefined || value === false || (Array.isArray(value) && value.length === 0);
  const lines = Object.entries(values).flatMap(([name, value]) => {
    if (isEmpty(value)) return [];
    const compact = textOrJson(value);
    const text = printable(compact.length <= MAX_CELL_LENGTH ? compact : textOrJson(value, 2));
    return `${paint('bold', `${name}:`)}${text.includes('\n') ? `\n${indent(text)}` : ` ${text}`}`;
  });
  return lines.join('\n');
}
