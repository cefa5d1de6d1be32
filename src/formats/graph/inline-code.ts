import type { Report } from './problems.ts';
import { hasExpression, literal, OPENING, textOutsideExpressions } from './templates.ts';

export const RUNS_AS_CODE =
  'An expression inside shell text or a script would run as code. Pass the value through `env` or `stdin`, or as a whole argument of a `run` list.';

/** Programs, and the flags after which they take code: the next argument, or all that follow. */
const INTERPRETERS = [
  { program: /^(?:(?:ba|da|z|k|a|fi|t?c)?sh|python[\d.]*|pypy\d*|su|psql)$/, flag: /^-[a-z]*c[a-z]*$/ },
  { program: /^(?:node|nodejs|bun|tsx|perl|ruby)$/, flag: /^(?:-[a-z]*[ep]$|--(?:eval|print)\b)/ },
  { program: /^(?:lua[\d.]*|rscript|julia|osascript|mysql)$/, flag: /^-e$/ },
  { program: /^php[\d.]*$/, flag: /^-r$/ },
  { program: /^deno$/, flag: /^eval$/ },
  { program: /^(?:pwsh|powershell|cmd)$/, flag: /^(?:-c|-command|\/[ck])$/, takesAll: true },
];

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
  const words = given.map((word) => word.toLowerCase());
  // Any word may be a program, as after `sudo` or `xargs`.
  const code = words.flatMap((_, at) => [...codeAfterFlag(words, at), ...remoteCommand(given, at)]);
  return [...code, ...scriptsIn(words)].find((index) => takesData(given[index]!)) ?? -1;
}

export function takesData(code: string): boolean {
  return hasExpression(code.replaceAll(literal(OPENING), ''));
}

function codeAfterFlag(words: string[], start: number): number[] {
  const name = programOf(words[start]!);
  const interpreter = INTERPRETERS.find(({ program }) => program.test(name));
  if (!interpreter) return [];
  // An expression may give an option too.
  const isOption = (index: number) => /^(?:[-+$]|\/\w(?::\w+)?$)/.test(words[index]!);
  const rest = [...words.keys()].slice(start + 1);
  // A word that is neither an option nor an option's value names a script, and the flags after it are that script's.
  const at = rest.find((index) => interpreter.flag.test(words[index]!) || !(isOption(index) || isOption(index - 1)));
  if (at === undefined || !interpreter.flag.test(words[at]!)) return [];
  if (words[at]!.includes('=')) return [at];
  const code = rest.filter((index) => index > at && !/^-[\w-]+$/.test(words[index]!));
  return interpreter.takesAll ? code : code.slice(0, 1);
}

/** `ssh` joins all that follows its destination into shell text, so there not even a whole argument stays one. */
function remoteCommand(words: string[], start: number): number[] {
  const isOption = (index: number) => words[index]?.startsWith('-');
  if (programOf(words[start]!) !== 'ssh' || isOption(start - 1)) return [];
  const isValue = (index: number) => /^-[BbcDEeFIiJLlmOoPpQRSWw]$/.test(words[index - 1]!);
  const rest = [...words.keys()].slice(start + 1);
  const destination = rest.find((index) => !isOption(index) && !isValue(index));
  return rest.filter((index) => index > (destination ?? Infinity));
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

function programOf(word: string): string {
  return word.replace(/^.*[\\/]|\.exe$/g, '');
}
