import { shellWord } from '../core/text.ts';
import type { Pass } from '../engine/pass.ts';
import type { Task } from '../engine/task.ts';
import type { Grounds, RecordedCommand } from './citations.ts';

/** What a step's citations are checked against: its workspace, and the commands of its run. */
export function groundsOf({ pass, effect }: Task): Grounds {
  return {
    dir: effect.files!.workspace.dir,
    mask: (text) => pass.secrets.mask(text),
    commands: () => commandsOf(pass),
  };
}

function commandsOf({ history, journal }: Pass): RecordedCommand[] {
  const commands = [...history.steps.values()].filter(
    ({ info, seenPass, result }) => info.kind === 'exec' && seenPass === history.pass && result,
  );
  return commands.map(({ key, info, requestSeq, result }) => {
    const argv: string[] = JSON.parse(journal.value(requestSeq!) ?? '{}').argv ?? [];
    const script = /^-c$|^-Command$/.test(argv.at(-2) ?? '') ? argv.slice(-1) : [];
    return {
      step: key,
      names: [info.label, argv.join(' '), argv.map(shellWord).join(' '), ...script],
      output() {
        const {
          stdout = '',
          stderr = '',
          exitCode = -1,
        } = result!.error?.details ?? JSON.parse(journal.value(result!.seq) ?? '{}');
        return { text: `${stdout}\n${stderr}`, exitCode };
      },
    };
  });
}
