import type { Report } from './problems.ts';
import { hasExpression, literal, OPENING } from './templates.ts';

export const RUNS_AS_CODE =
  'An expression inside shell text or a script would run as code. Pass the value through `env` or `stdin`, or as a whole argument of a `run` list.';

/** Programs, and the flags after which they take code: the next argument, or all that follow. */
const INTERPRETERS = [
  { program: /^(?:(?:ba|da|z|k|a|fi)?sh|python[\d.]*)$/, flag: /^-[a-z]*c[a-z]*$/, takesAll: false },
  { program: /^(?:node|bun|perl|ruby)$/, flag: /^(?:-[a-z]*[ep]$|--(?:eval|print)\b)/, takesAll: false },
  { program: /^(?:pwsh|powershell|cmd)$/, flag: /^(?:-c|-command|\/[ck])$/, takesAll: true },
];

export function refuseInjection(argv: unknown[], field: string, report: Report): void {
  const index = indexOfInjection(argv);
  if (index !== -1) report([field, index], RUNS_AS_CODE, { quote: OPENING });
}

/** The place of an argument that has an expression and that an interpreter would run, or -1. */
export function indexOfInjection(argv: unknown[]): number {
  const words = argv.map((word) => String(word).toLowerCase());
  return words.flatMap((_, at) => codeAfter(words, at)).find((index) => takesData(String(argv[index]))) ?? -1;
}

export function takesData(code: string): boolean {
  return hasExpression(code.replaceAll(literal(OPENING), ''));
}

function codeAfter(words: string[], start: number): number[] {
  const name = words[start]!.replace(/^.*[\\/]|\.exe$/g, '');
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
