import { codeArguments, programOf } from '../../core/interpreters.ts';
import type { Report } from './problems.ts';
import { hasExpression, literal, OPENING, textOutsideExpressions } from './templates.ts';

export const RUNS_AS_CODE =
  'An expression inside shell text or a script would run as code. Pass the value through `env` or `stdin`, or as a whole argument of a `run` list.';

/** Any program may take code after one of these, and the programs below take it with no flag at all. */
const CODE_FLAG = /^(?:-[ce]|--(?:eval|command|exec|execute|expression|script))$/;
const TAKES_BARE_CODE = /^(?:[gmn]?awk|g?sed|jq|yq|sqlite3|duckdb|watch)$/;

/** A script has spaces, quotes or brackets, or is a substitution. A path, a branch or a `NAME=value` is none. */
const SCRIPT = /^(?![\w.-]+=)(?:s[/|#]|[^]*[\s'"(){};|])/;

export function refuseInjection(argv: unknown[], field: string, report: Report): void {
  const index = indexOfInjection(argv);
  if (index !== -1) report([field, index], RUNS_AS_CODE, { quote: OPENING });
}

/** The place of an argument that has an expression and that would be run as code, or -1. */
export function indexOfInjection(argv: unknown[]): number {
  const given = argv.map(String);
  const scripts = scriptsIn(given.map((word) => word.toLowerCase()));
  return [...codeArguments(given), ...scripts].find((index) => takesData(given[index]!)) ?? -1;
}

export function takesData(code: string): boolean {
  return hasExpression(code.replaceAll(literal(OPENING), ''));
}

/** Where the program is no known interpreter, only the text around an expression can show that it is code. */
function scriptsIn(words: string[]): number[] {
  const bareFrom = words.findIndex((word) => TAKES_BARE_CODE.test(programOf(word)));
  return [...words.keys()].filter((index) => {
    const [, flag = words[index - 1] ?? '', argument = words[index]!] = /^(--[a-z]+)=([^]*)/.exec(words[index]!) ?? [];
    const mayBeCode = CODE_FLAG.test(flag) || (bareFrom !== -1 && index > bareFrom);
    return mayBeCode && SCRIPT.test(textOutsideExpressions(argument));
  });
}
