/** Programs, and the flags after which they take code: the next argument, or all that follow. */
const INTERPRETERS = [
  { program: /^(?:(?:ba|da|z|k|a|fi|t?c)?sh|python[\d.]*|pypy\d*|su|psql)$/, flag: /^-[a-z]*c[a-z]*$/ },
  { program: /^(?:node|nodejs|bun|tsx|perl|ruby)$/, flag: /^(?:-[a-z]*[ep]$|--(?:eval|print)\b)/ },
  { program: /^(?:lua[\d.]*|rscript|julia|osascript|mysql)$/, flag: /^-e$/ },
  { program: /^php[\d.]*$/, flag: /^-r$/ },
  { program: /^deno$/, flag: /^eval$/ },
  { program: /^(?:pwsh|powershell|cmd)$/, flag: /^(?:-c|-command|\/[ck])$/, takesAll: true },
];

/** How far code is looked for after a program. With no end, a long list of such names would take quadratic time. */
const MAX_OPTIONS = 100;

/** The places of the arguments that a known interpreter, or the shell behind `ssh`, would run as code. */
export function codeArguments(argv: string[]): number[] {
  const words = argv.map((word) => word.toLowerCase());
  // Any word may be a program, as after `sudo` or `xargs`.
  return words.flatMap((_, at) => [...codeAfterFlag(words, at), ...remoteCommand(argv, at)]);
}

export function programOf(word: string): string {
  return word.replace(/^.*[\\/]|\.exe$/g, '');
}

function codeAfterFlag(words: string[], start: number): number[] {
  const name = programOf(words[start]!);
  const interpreter = INTERPRETERS.find(({ program }) => program.test(name));
  if (!interpreter) return [];
  // An expression may give an option too.
  const isOption = (index: number) => /^(?:[-+$]|\/\w(?::\w+)?$)/.test(words[index]!);
  const rest = placesAfter(words, start, interpreter.takesAll ? Infinity : MAX_OPTIONS);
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
  const rest = placesAfter(words, start, Infinity);
  const destination = rest.find((index) => !isOption(index) && !isValue(index));
  return rest.filter((index) => index > (destination ?? Infinity));
}

function placesAfter(words: string[], start: number, most: number): number[] {
  return words.slice(start + 1, start + 1 + most).map((_, offset) => start + 1 + offset);
}
