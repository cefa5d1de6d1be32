import type { Allowed, Enforcement, Profile } from '../../core/sandbox.ts';
import { indent } from '../../core/text.ts';
import type { Holding } from '../../operations/sandbox.ts';
import type { Commands } from '../commands.ts';
import { fields } from '../table.ts';
import { type Paint, printable } from '../terminal.ts';

type Name = 'sandboxList' | 'sandboxShow' | 'sandboxValidate';

export const sandboxCommands: Commands<Name> = {
  sandboxList: {
    words: 'sandbox list',
    examples: ['sandbox list'],
    render: (entries, paint) =>
      fields(Object.fromEntries(entries.map(({ name, description }) => [name, description])), paint),
  },
  sandboxShow: {
    words: 'sandbox show',
    examples: ['sandbox show readonly', 'sandbox show docs-only.json --agent codex'],
    render: ({ profile, holdings }, paint) =>
      profile
        ? [describeProfile(profile, paint), ...holdings.map((holding) => describeHolding(holding, paint))].join('\n\n')
        : 'It limits nothing: a step has your own access.',
  },
  sandboxValidate: {
    words: 'sandbox validate',
    examples: ['sandbox validate docs-only.json'],
    render: ({ profile }, paint) =>
      ['It is valid.', profile && describeProfile(profile, paint)].filter(Boolean).join('\n'),
  },
};

export function describeEnforcement({ profile, ...limits }: Enforcement): string {
  const lines = Object.entries(limits).map(
    ([name, { enforced, by }]) => `${name.padEnd(9)} ${enforced ? '' : 'NOT ENFORCED: '}${by}`,
  );
  return [`profile   ${profile}`, ...lines].join('\n');
}

function describeProfile({ name, read, write, commands, deniedCommands, network, env }: Profile, paint: Paint): string {
  const list = (items: Allowed) => (items === 'any' ? items : items.join(', ') || 'none');
  const paths = (items: string[]) =>
    list(items.map((path) => (path === '/' ? 'all but credentials' : path === '.' ? 'the workspace' : path)));
  const except = (items: string[]) => (items.length > 0 ? `, but not ${list(items)}` : '');
  const variables = [env.inherit ? 'all but secrets' : 'the basic ones', ...env.expose];
  return fields(
    {
      profile: name,
      read: paths(read),
      write: paths(write),
      commands: list(commands) + except(deniedCommands),
      network: list(network),
      env: list(variables) + except(env.deny),
    },
    paint,
  );
}

function describeHolding({ subject, enforcement, refused, shortfall }: Holding, paint: Paint): string {
  const limits = enforcement ? describeEnforcement(enforcement).split('\n').slice(1) : [];
  const lines = [...limits, refused, shortfall].filter(Boolean);
  return `${paint('bold', printable(subject))}\n${indent(printable(lines.join('\n')))}`;
}
