import { resolve } from 'node:path';
import { isCancel, select, text } from '@clack/prompts';
import { toErrorData } from '../core/errors.ts';
import type { Wait } from '../core/events.ts';
import { readTyped } from '../operations/answers.ts';
import type { Verdict } from '../operations/settle.ts';
import { proposalText } from '../reports/waits.ts';
import { readText } from '../workspace/text-file.ts';
import { painter, printable, writeErr } from './terminal.ts';

export type Reply = (Verdict & { note?: string }) | 'later' | 'interrupt';

const MAX_SHOWN_FILE_BYTES = 1024 * 1024;
const LATER = { value: 'later', label: 'Later', hint: 'settle it from any shell' };

const MENUS: Record<string, { value: string; label: string }[]> = {
  gate: [
    { value: 'approve', label: 'Approve' },
    { value: 'reject', label: 'Reject, with feedback' },
  ],
  budget: [
    { value: 'approve', label: 'Raise the cap and go on' },
    { value: 'reject', label: 'Stop the run' },
  ],
  reconcile: [
    { value: 'done', label: 'Yes: go on without running it' },
    { value: 'retry', label: 'No: run it' },
  ],
};

export function isAskable({ kind }: Wait): boolean {
  return kind === 'question' || kind in MENUS;
}

/** Shows all that a wait covers and asks for the decision. `signal` takes the question back. */
export async function prompt(wait: Wait, root: string, signal: AbortSignal): Promise<Reply> {
  const common = { message: printable(wait.label), output: process.stderr, signal };
  showContent(wait, root);
  if (wait.kind === 'question') return askQuestion(wait, common);

  // "Later" is where the cursor starts, so that a stray Enter decides nothing.
  const choice = await select({ ...common, options: [...MENUS[wait.kind]!, LATER], initialValue: 'later' });
  if (isCancel(choice)) return 'interrupt';
  if (choice === 'later') return choice;
  if (choice === 'done' && wait.schema !== null) return { choice, value: await readTyped(wait, undefined) };
  if (choice !== 'reject' || wait.kind !== 'gate') return { choice };
  const note = await text({ ...common, message: 'What should change?' });
  return isCancel(note) ? 'interrupt' : { choice, note: note || undefined };
}

async function askQuestion(
  wait: Wait,
  common: { message: string; output: NodeJS.WriteStream; signal: AbortSignal },
): Promise<Reply> {
  const fallback: unknown = Object(wait.schema).default;
  if (wait.choices.length > 0) {
    const options = [
      ...wait.choices.map((choice, index) => ({ value: index, label: printable(choice) })),
      { ...LATER, value: -1 },
    ];
    const index = await select({ ...common, options, initialValue: wait.choices.indexOf(fallback as string) });
    if (isCancel(index)) return 'interrupt';
    return index === -1 ? 'later' : { value: wait.choices[index] };
  }
  const placeholder = fallback === undefined ? 'Leave it empty to answer later' : printable(JSON.stringify(fallback));
  for (;;) {
    const typed = await text({ ...common, placeholder });
    if (isCancel(typed)) return 'interrupt';
    if (!typed && fallback === undefined) return 'later';
    try {
      return { value: await readTyped(wait, typed || undefined) };
    } catch (misfit) {
      const { message, hint } = toErrorData(misfit);
      writeErr(`${printable(`${message}\n${hint}`)}\n`);
    }
  }
}

function showContent(wait: Wait, root: string): void {
  const paint = painter(process.stderr);
  const files = Object.keys(wait.files ?? {}).map(
    (path) => `${paint('bold', `── ${printable(path)} ──`)}\n${printable(contentOf(resolve(root, path)))}`,
  );
  const proposal = proposalText(wait);
  for (const part of [proposal && printable(proposal), ...files]) if (part) writeErr(`\n${part.trimEnd()}\n`);
}

function contentOf(file: string): string {
  try {
    return readText(file, MAX_SHOWN_FILE_BYTES);
  } catch {
    return '(Not shown: it is a folder, missing, large or not text. The decision covers it all the same.)';
  }
}
