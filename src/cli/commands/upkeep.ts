import { plural } from '../../core/text.ts';
import type { Check } from '../../operations/doctor.ts';
import type { Commands } from '../commands.ts';
import { paintStatus } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

export const upkeepCommands: Commands<'doctor' | 'gc' | 'stateCheck'> = {
  doctor: {
    examples: ['doctor', 'doctor review', 'doctor --agent codex --live'],
    render: ({ checks }, paint) => describeChecks(checks, paint),
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
  gc: {
    examples: ['gc --dry-run', 'gc --older-than 7d --all', 'gc nightly'],
    render({ removed, keptRefs, dryRun }) {
      const kept =
        keptRefs.length > 0
          ? ['Work that never landed stays on these refs. `git update-ref -d REF` removes one.', ...keptRefs]
          : [];
      return [`${dryRun ? 'Would remove' : 'Removed'} ${plural(removed.length, 'run')}.`, ...removed, ...kept].join(
        '\n',
      );
    },
  },
  stateCheck: {
    words: 'state check',
    examples: ['state check'],
    render({ ok, file, format, latestFormat, runs, problems }) {
      const fix = 'Restore it from a copy, or move it away to start an empty store.';
      if (!ok) return printable(`${[`${file} has problems:`, ...problems].join('\n  ')}\n${fix}`);
      if (format === null) return `There is no journal yet at ${file}.`;
      return `${file} is whole: ${plural(runs, 'run')}, format ${format}${format < latestFormat ? `, and a copy migrated to ${latestFormat} cleanly` : ''}.`;
    },
    exitCode: ({ ok }) => (ok ? 0 : 1),
  },
};

function describeChecks(checks: Check[], paint: Paint): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const margin = `\n${' '.repeat('warning'.length + width + 4)}`;
  const lines = checks.map(({ name, status, detail, fix }) => {
    const text = printable(fix ? `${detail}${status === 'absent' ? ' ' : '\n'}Fix: ${fix}` : detail);
    const head = `${paintStatus(status.padEnd('warning'.length), paint)}  ${printable(name).padEnd(width)}`;
    return `${head}  ${text.replaceAll('\n', margin)}`;
  });
  return lines.join('\n');
}
