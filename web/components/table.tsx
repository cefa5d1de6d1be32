import type { ReactNode } from 'react';

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Aligned to the right. */
  numeric?: boolean;
  /** Left out at phone width. */
  optional?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  keyOf?: (row: Row) => string;
}

/** A link with the class `row-link` makes all of its row clickable. */
export function Table<Row>({ label, columns, rows, keyOf }: Props<Row>) {
  const classOf = ({ numeric, optional }: Column<Row>) => `${numeric ? 'numeric' : ''} ${optional ? 'optional' : ''}`;
  return (
    <div className="table" tabIndex={0} role="group" aria-label={label}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.header} className={classOf(column)} scope="col">
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map((column) => (
                <td key={column.header} className={classOf(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
