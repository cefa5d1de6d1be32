import type { Help, Command as Parser } from 'commander';

/** Every command is in one group, and a test says which is not. The overview describes only the first group. */
export const GROUPS: Record<string, string[]> = {
  'Start here:': ['init', 'run', 'status', 'resume', 'doctor'],
  'Follow a run:': ['ui', 'logs', 'steps', 'show', 'diff', 'wait', 'cancel', 'fork'],
  'Settle a wait:': ['approve', 'reject', 'answer', 'signal', 'reconcile'],
  'Look back:': ['report', 'graph', 'audit', 'events', 'stats'],
  'Write:': ['list', 'validate', 'convert', 'eval', 'sandbox'],
  'Share:': ['search', 'info', 'pull', 'update', 'remove', 'packages', 'pack', 'publish', 'auth'],
  'Run teams:': ['topology', 'candidate', 'board'],
  'Unattended:': ['schedule', 'loop', 'routine', 'notify', 'serve', 'token', 'worker'],
  'From an agent:': ['skill', 'mcp', 'plan', 'dispatch', 'result', 'call'],
  'Upkeep:': ['gc', 'state', 'telemetry', 'completion', 'man', 'help'],
};

const FURTHER_HELP = 'See `cairn help COMMAND` for flags, and `cairn help --all` for what each does.';

/** Fits one screen, since a terminal shows only the end of a longer text. With `all` it describes every command. */
export function overview(program: Parser, help: Help, { all = false } = {}): string {
  const groups = Object.entries(GROUPS).map(([title, names]) => ({
    title,
    commands: names.flatMap((name) => program.commands.find((command) => command.name() === name) ?? []),
  }));
  const described = all ? groups : groups.slice(0, 1);
  const named = groups.slice(described.length);
  const termWidth = widest(described.flatMap(({ commands }) => commands.map(termOf)));
  const titleWidth = widest(named.map(({ title }) => title));

  const blocks = described.map(({ title, commands }) => [
    title,
    ...commands.map((command) => help.formatItem(termOf(command), termWidth, command.description(), help)),
  ]);
  const index = named.map(
    ({ title, commands }) => `${title.padEnd(titleWidth)} ${commands.map((command) => command.name()).join(', ')}`,
  );
  return [
    ['Usage: cairn <command> [options], or cairn --version', program.description()],
    ...blocks,
    index,
    all ? [] : [FURTHER_HELP],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

/** Short, so that the descriptions have room. */
export function termOf(command: Parser): string {
  const [first = ''] = command.usage().replace('[options]', '').trim().split(' ');
  return `${command.name()} ${command.commands.length > 0 ? '<command>' : first.replace('...', '')}`.trim();
}

function widest(texts: string[]): number {
  return Math.max(...texts.map(({ length }) => length));
}
