import type { Command as Parser } from 'commander';
import { flatten, type Outline, outlineOf } from './outline.ts';

type Offer = [word: string, description: string];

/** What may follow the words of one command. Where there is nothing to offer, the shell completes file names. */
interface Menu {
  name: string;
  flags: Offer[];
  /** For the word straight after the command. */
  first: Offer[];
  /** For the word after each flag that takes a value. */
  values: [flag: string, offers: Offer[]][];
}

export type Shell = 'bash' | 'zsh' | 'fish';

/** The scripts hold all that they offer, so that a press of Tab never waits for Node to start. */
export function completionScript(program: Parser, shell: Shell): string {
  const root = outlineOf(program);
  return { bash, zsh, fish }[shell](flatten(root).flatMap((command) => menusOf(command, root)));
}

function menusOf(command: Outline, root: Outline): Menu[] {
  const { words, aliases, options } = command;
  return [words.at(-1), ...aliases].map((word) => ({
    name: [...words.slice(0, -1), word].join(' '),
    flags: options.flatMap(({ long, description }): Offer[] => (long ? [[long, description]] : [])),
    first: firstOffers(command, root),
    values: options.filter(({ required }) => required).map(({ long, argChoices }) => [long!, plain(argChoices)]),
  }));
}

function firstOffers({ children, operands: [operand] }: Outline, root: Outline): Offer[] {
  if (operand?.name() === 'run') return [['last', 'The newest run.']];
  const commands = operand?.name() === 'command' ? root.children : children;
  return [
    ...commands.map(({ words, description }): Offer => [words.at(-1)!, description]),
    ...plain(operand?.argChoices),
  ];
}

function plain(words: readonly string[] = []): Offer[] {
  return words.map((word) => [word, '']);
}

/** Each script looks up "COMMAND:" for the first word, "COMMAND:-" for flags, and "COMMAND:FLAG" for a value. */
function cases(menus: Menu[]): [key: string, offers: Offer[]][] {
  return menus
    .flatMap(({ name, flags, first, values }) =>
      [['', first] as const, ['-', flags] as const, ...values].map(([key, offers]): [string, Offer[]] => [
        `${name}:${key}`,
        offers,
      ]),
    )
    .filter(([, offers]) => offers.length > 0);
}

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

function bash(menus: Menu[]): string {
  const branch = ([key, offers]: [string, Offer[]]) =>
    `    ${quote(key)}) offers=(${offers.map(([word]) => quote(word)).join(' ')}) ;;`;
  return `_cairn() {
  local current=\${COMP_WORDS[COMP_CWORD]} key=\${COMP_WORDS[COMP_CWORD-1]} name=cairn at word offers=()
  for ((at = 1; at < COMP_CWORD; at++)); do
    case "$name \${COMP_WORDS[at]}" in
      ${menus.map(({ name }) => quote(name)).join('|')}) name="$name \${COMP_WORDS[at]}" ;;
      *) break ;;
    esac
  done
  # Bash splits --flag=value into three words.
  if [[ $current == = ]]; then current=
  elif [[ $key == = ]]; then key=\${COMP_WORDS[COMP_CWORD-2]}
  elif [[ $current == -* ]]; then key=-
  elif ((at == COMP_CWORD)); then key=
  fi
  case "$name:$key" in
${cases(menus).map(branch).join('\n')}
  esac
  COMPREPLY=()
  for word in \${offers[@]+"\${offers[@]}"}; do
    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done
}
complete -o default -F _cairn cairn`;
}

function zsh(menus: Menu[]): string {
  const item = (offer: Offer) => quote(offer.filter(Boolean).join(':'));
  const branch = ([key, offers]: [string, Offer[]]) => `    ${quote(key)}) offers=(${offers.map(item).join(' ')}) ;;`;
  return `#compdef cairn
_cairn() {
  local key=$words[CURRENT-1] name=cairn at offers=()
  for ((at = 2; at < CURRENT; at++)); do
    case "$name $words[at]" in
      ${menus.map(({ name }) => quote(name)).join('|')}) name="$name $words[at]" ;;
      *) break ;;
    esac
  done
  if compset -P 1 '--*='; then key=\${IPREFIX%=}
  elif [[ $PREFIX == -* ]]; then key=-
  elif ((at == CURRENT)); then key=
  fi
  case "$name:$key" in
${cases(menus).map(branch).join('\n')}
  esac
  _describe cairn offers || _files
}
# Loaded from fpath, this file is the function. Sourced, it only registers it.
if [[ $funcstack[1] == _cairn ]]; then _cairn "$@"; else compdef _cairn cairn; fi`;
}

function fish(menus: Menu[]): string {
  const quoteFish = (text: string) => `'${text.replace(/[\\']/g, '\\$&')}'`;
  const branch = ([key, offers]: [string, Offer[]]) =>
    `    case ${quoteFish(key)}\n      printf "$flag"'%s\\t%s\\n' ${offers.flat().map(quoteFish).join(' ')}`;
  return `function __cairn_offers
  set -l rest (commandline -opc)
  set -e rest[1]
  set -l current (commandline -ct)
  set -l name cairn
  while set -q rest[1]; and contains -- "$name $rest[1]" ${menus.map(({ name }) => quoteFish(name)).join(' ')}
    set name "$name $rest[1]"
    set -e rest[1]
  end
  set -l key "$rest[-1]"
  string match -q -- '-*' "$current"; and set key -
  set -l flag (string match -r -- '^--[\\w-]+=' "$current"); and set key (string trim -r -c = -- $flag)
  switch "$name:$key"
${cases(menus).map(branch).join('\n')}
    case '*'
      return 1
  end
end
complete -c cairn -f -n '__cairn_offers >/dev/null' -a '(__cairn_offers)'`;
}
