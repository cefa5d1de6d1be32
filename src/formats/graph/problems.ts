import { CairnError } from '../../core/errors.ts';
import type { Path } from '../../core/schema/values.ts';
import { plural } from '../../core/text.ts';

export interface Problem {
  severity: 'error' | 'warning';
  /** As `file:line:column`. */
  place: string;
  message: string;
}

export interface Pointer {
  severity?: Problem['severity'];
  /** The fault is in the key at the path, and not in its value. */
  atKey?: boolean;
  /** The part of a text that is at fault. */
  quote?: string;
  /** The fault is not in the document, but here. */
  place?: string;
}

export type Report = (path: Path, message: string, pointer?: Pointer) => void;

const MAX_LISTED = 100;
const PLACE = /^(.*):(\d+):(\d+)$/s;

export function isError({ severity }: Problem): boolean {
  return severity === 'error';
}

export function formatProblem({ severity, place, message }: Problem): string {
  return `${place}: ${severity}: ${message}`;
}

/** One of Cairn's errors as the text of a problem. */
export function explain(error: unknown): string {
  if (!(error instanceof CairnError)) throw error;
  return [error.message, error.hint].filter(Boolean).join(' ');
}

/** Gives what `check` gives, or else reports the error that it throws. */
export function reporting<T>(report: Report, path: Path, check: () => T): T | undefined {
  try {
    return check();
  } catch (error) {
    return void report(path, explain(error));
  }
}

export function inFileOrder(problems: Problem[]): Problem[] {
  const sortable = problems.map((problem) => {
    const [, file = '', line, column] = PLACE.exec(problem.place) ?? [];
    return { problem, file, line: Number(line), column: Number(column) };
  });
  sortable.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line || a.column - b.column);
  return sortable.map(({ problem }) => problem);
}

export function invalidWorkflow(file: string, problems: Problem[]): CairnError {
  const errors = problems.filter(isError);
  const lines = errors.slice(0, MAX_LISTED).map(formatProblem);
  if (errors.length > MAX_LISTED) lines.push('…');
  return new CairnError('INVALID_WORKFLOW', [`${file} has ${plural(errors.length, 'problem')}:`, ...lines].join('\n'), {
    hint: 'Mend that and run the command again. `cairn validate FILE` checks a file without running it.',
  });
}
