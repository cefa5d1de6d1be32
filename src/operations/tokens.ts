import { badUsage, CairnError } from '../core/errors.ts';
import type { Right, Store } from './context.ts';
import { operation } from './operation.ts';
import { notForSteps } from './own-steps.ts';

export const RIGHTS: readonly Right[] = ['read', 'approve', 'run', 'report', 'packages', 'tokens'];

const NAME_FIELD = { type: 'string', description: 'Who holds it. This is the actor of its decisions.' } as const;

export const tokenCreate = operation({
  summary: 'Make a named token for the HTTP API. It is shown once.',
  needs: 'tokens',
  fields: {
    name: NAME_FIELD,
    can: {
      type: 'array',
      items: { type: 'string' },
      description:
        'What it may do besides read: approve, run, report, packages or tokens, with commas between. With report alone, it cannot read.',
    },
  },
  positional: ['name'],
  required: ['name'],
  async handle({ name, can = [] }, { store, remote }) {
    if (store.env.CAIRN_STEP) throw notForSteps('make a token');
    if (!/^[\p{L}\p{N}][\p{L}\p{N} .@_+-]{0,99}$/u.test(name)) {
      throw badUsage(
        `"${name.slice(0, 100)}" cannot be the name of a token.`,
        'Use up to 100 letters, digits, spaces and . @ _ + -, beginning with a letter or digit.',
      );
    }
    const rights = rightsIn(can);
    if (remote) for (const right of rights) (await import('./remote.ts')).demand(remote, right, 'Making such a token');
    const token = await (await tokensOf(store)).create(name, rights);
    if (token) return { name, rights, token };
    throw new CairnError('TOKEN_CONFLICT', `There is a token "${name}" already.`, {
      hint: 'Choose another name, or first end that one with `cairn token revoke NAME`.',
    });
  },
});

export const tokenList = operation({
  summary: 'List the named tokens and their rights.',
  needs: 'tokens',
  fields: {},
  handle: async (_input, { store }) => ((await store.journalIfAny()) ? (await tokensOf(store)).list() : []),
});

export const tokenRevoke = operation({
  summary: 'End a token, on servers that are running too.',
  needs: 'tokens',
  fields: { name: NAME_FIELD },
  positional: ['name'],
  required: ['name'],
  async handle({ name }, { store }) {
    const revoked = await (await tokensOf(store)).revoke(name);
    if (revoked) return revoked;
    throw new CairnError('UNKNOWN_TOKEN', `There is no token "${name}".`, { hint: '`cairn token list` shows them.' });
  },
});

export async function tokensOf(store: Store) {
  const { Tokens } = await import('../journal/tokens.ts');
  return new Tokens((await store.journal()).database);
}

function rightsIn(lists: string[]): Right[] {
  const asked = lists.flatMap((list) => list.split(',')).map((word) => word.trim().toLowerCase());
  const unknown = asked.find((word) => !RIGHTS.includes(word as Right));
  // Such a token is handed to every machine of a team.
  const onlyReports = asked.length > 0 && asked.every((word) => word === 'report');
  if (unknown === undefined)
    return RIGHTS.filter((right) => (right === 'read' && !onlyReports) || asked.includes(right));
  throw badUsage(`There is no right "${unknown}".`, `The rights are ${RIGHTS.join(', ')}.`);
}
