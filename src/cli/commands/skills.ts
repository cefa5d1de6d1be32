import { join } from 'node:path';
import { indent } from '../../core/text.ts';
import type { ResultOf } from '../../operations/index.ts';
import type { Command } from '../commands.ts';
import { fields, table } from '../table.ts';
import type { Paint } from '../terminal.ts';

export const skillCommands: { [Name in 'skillList' | 'skillInstall' | 'skillInspect']: Command<ResultOf<Name>> } = {
  skillList: {
    words: 'skill list',
    examples: ['skill list', 'skill list --global'],
    render: (skills, paint) =>
      skills
        .map(
          ({ name, description, copies }) =>
            `${paint('bold', name)}: ${description}\n\n${indent(describeCopies(copies, paint))}`,
        )
        .join('\n\n'),
  },
  skillInstall: {
    words: 'skill install',
    examples: ['skill install', 'skill install cairn --agent claude --global', 'skill install --dir .cursor/skills'],
    render: describeCopies,
  },
  skillInspect: {
    words: 'skill inspect',
    examples: ['skill inspect deploy', 'skill inspect deploy --workflow @team/release'],
    render: ({ files, upstream, unmet, ...skill }, paint) =>
      fields(
        {
          ...skill,
          upstream: upstream && Object.values(upstream).join(' '),
          missing: unmet.join('\n') || null,
          files: files.join('\n'),
        },
        paint,
      ),
  },
};

function describeCopies(copies: { dir: string; agents: string[]; status: string }[], paint: Paint): string {
  return table(
    copies.map(({ status, dir, agents }) => ({ status, file: join(dir, 'SKILL.md'), for: agents.join(', ') })),
    paint,
  );
}
