import { groupBy } from '../core/group-by.ts';
import type { Group, Summary } from '../core/summary.ts';
import { excerpt, plural, shellWord } from '../core/text.ts';
import { advice, proposalText } from '../reports/waits.ts';
import { headline, nextStep } from './summary.ts';
import { type Paint, printable } from './terminal.ts';

/** With the prompt that follows, the 24 lines of the smallest terminal. */
const SCREEN_LINES = 23;
const DEFAULT_COLUMNS = 100;
const FAILURES_SHOWN = 3;
const WAITS_SHOWN = 2;
const FEWEST_GROUP_LINES = 3;

/** A run on one screen: what is wrong or blocked, then the groups, the output and the next command. */
export function describeStatus(summary: Summary, paint: Paint): string {
  const head = headline(summary, paint);
  const trouble = [...errorLines(summary, paint), ...failureLines(summary, paint), ...waitLines(summary, paint)];
  const next = nextStep(summary) ?? nextAfterEnd(summary);
  const room = SCREEN_LINES - head.length - trouble.length - 1;
  const output = outputLines(summary, Math.max(room - Math.max(summary.groups.length, 1), Math.floor(room / 3)), paint);
  const groups = groupLines(summary, Math.max(FEWEST_GROUP_LINES, room - output.length), paint);
  return [...head, ...trouble, ...groups, ...output, next].join('\n');
}

function errorLines({ error }: Summary, paint: Paint): string[] {
  if (!error) return [];
  const rest = [error.place && `at ${error.place}`, error.hint].filter(Boolean).join(' ');
  const lines = [`${paint('red', printable(`${error.code}:`))} ${fit(error.message, error.code.length + 2)}`];
  return rest ? [...lines, `  ${printable(excerpt(rest, 300))}`] : lines;
}

/** A thousand steps that fail for one reason take one line. */
function failureLines({ runId, failures }: Summary, paint: Paint): string[] {
  const byCause = groupBy(failures, ({ error }) => error.message);
  const shown = [...byCause].sort(([, a], [, b]) => b.length - a.length).slice(0, FAILURES_SHOWN);
  const lines = shown.map(([message, alike]) => {
    const who = excerpt(alike[0]!.label, 48) + (alike.length > 1 ? ` and ${alike.length - 1} more` : '');
    return `  ${paint('red', 'failed')} ${fit(`${who}: ${message}`, 9)}`;
  });
  if (failures.length <= shown.length) return lines;
  return [...lines, `  ${plural(failures.length, 'failure')} in all: \`cairn graph ${runId} --view failures\``];
}

function waitLines({ runId, waits }: Summary, paint: Paint): string[] {
  const lines = waits.slice(0, WAITS_SHOWN).flatMap((wait) => {
    const head = `waiting (${wait.kind})`;
    const commands = advice(runId, wait);
    if (proposalText(wait)) commands.unshift(`See: \`cairn show ${runId} ${wait.stepKey}\``);
    return [
      `  ${paint('yellow', head)} ${fit(wait.label, head.length + 3)}`,
      ...commands.map((command) => `    ${printable(command)}`),
    ];
  });
  if (waits.length <= WAITS_SHOWN) return lines;
  return [...lines, `  ${plural(waits.length, 'wait')} in all: \`cairn steps ${runId} --status waiting\``];
}

function groupLines({ runId, groups }: Summary, room: number, paint: Paint): string[] {
  const unfinished = (group: Group) => Number(group.succeeded < group.steps);
  const kept = new Set(
    groups.length <= room ? groups : groups.toSorted((a, b) => unfinished(b) - unfinished(a)).slice(0, room - 1),
  );
  const hasPhases = groups.some(({ phase }) => phase !== null);
  const rows = groups
    .filter((group) => kept.has(group))
    .map(({ phase, kind, steps, succeeded, failed, waiting, running }) => {
      const others = Object.entries({ failed, waiting, running }).filter(([, count]) => count > 0);
      const filter = phase === null ? `--kind ${kind}${hasPhases ? " --phase ''" : ''}` : `--phase ${shellWord(phase)}`;
      return {
        name: printable(excerpt(phase ?? kind!, 24)),
        progress: [`${succeeded}/${steps} done`, ...others.map(([name, count]) => `${count} ${name}`)].join(', '),
        command: printable(`cairn steps ${runId} ${filter}`),
      };
    });
  const widthOf = (column: 'name' | 'progress') => Math.max(...rows.map((row) => row[column].length));
  const lines = rows.map(
    ({ name, progress, command }) =>
      `  ${name.padEnd(widthOf('name'))}  ${progress.padEnd(widthOf('progress'))}  ${paint('dim', command)}`,
  );
  const hidden = groups.length - kept.size;
  return hidden > 0 ? [...lines, `  and ${plural(hidden, 'more group')}: \`cairn graph ${runId}\``] : lines;
}

function outputLines({ runId, output }: Summary, room: number, paint: Paint): string[] {
  if (output === null) return [];
  const text = typeof output === 'string' ? output.trim() : JSON.stringify(output);
  const lines = text.split(/\s*\n/, Math.max(1, room) + 1);
  const shown = lines.slice(0, Math.max(1, room - 1)).map((line) => fit(line, 8));
  const isWhole = shown.join() === lines.map((line) => line.replace(/\s+/g, ' ').trim()).join();
  return [
    ...shown.map((line, index) => `${index === 0 ? paint('bold', 'output:') : '       '} ${line}`),
    ...(isWhole ? [] : [`        All of it: \`cairn wait ${runId}\``]),
  ];
}

function nextAfterEnd({ runId, status }: Summary): string {
  if (status === 'waiting') return `It goes on once a wait is settled. \`cairn wait ${runId}\` shows what each asks.`;
  return `\`cairn report ${runId}\` gives its answer, findings and cost.`;
}

/** One line that leaves `taken` columns free. */
function fit(text: string, taken: number): string {
  return printable(excerpt(text, Math.max(40, (process.stdout.columns || DEFAULT_COLUMNS) - taken)));
}
