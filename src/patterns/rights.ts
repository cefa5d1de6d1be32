import type { BoardQuery, BoardRights, Entry, EntryKind, NewEntry } from '../core/board.ts';
import { CairnError } from '../core/errors.ts';

type Verb = 'read' | 'write' | 'update';
type Target = Partial<Pick<Entry, 'kind' | 'topic'>>;

/** How a workflow, or a command that an agent runs, looks at the board and records a refusal. */
interface Access {
  entries(ids: string[]): Promise<Target[]>;
  deny(tool: string, input: string, reason: string): Promise<never>;
}

/** Each method gives what it was given, held to the role's rights and signed with its name, or else refuses it. */
export function guardOf(name: string, rights: BoardRights, { entries, deny }: Access) {
  const unless = async (reason: string | undefined, verb: Verb, given: object) => {
    if (reason) await deny(`board.${verb}`, JSON.stringify(given), reason);
  };
  const whyNotAs = (author = name) => (author === name ? undefined : 'it signs with its own name');
  const mayUpdate = async (ids: string[], given: object) => {
    await unless(whyNot(rights, 'update', {}), 'update', given);
    for (const entry of await entries(ids)) await unless(whyNot(rights, 'update', entry), 'update', given);
  };
  return {
    /** A query may leave the kind and the topic open, but may name none that the role cannot read. */
    async read<Query extends BoardQuery>(query: Query): Promise<Query> {
      const { kind = Array.isArray(rights.read) ? (rights.read as EntryKind[]) : undefined, topic = rights.topics } =
        query;
      const kinds = [kind].flat().map((each) => ({ kind: each }));
      const topics = [topic].flat().map((each) => ({ topic: each }));
      await unless(
        [{}, ...kinds, ...topics].map((target) => whyNot(rights, 'read', target)).find(Boolean),
        'read',
        query,
      );
      return { ...query, kind, topic };
    },
    async write<Given extends Omit<NewEntry, 'value'>>(given: Given): Promise<Given> {
      const entry = { ...given, topic: given.topic ?? rights.topics?.[0], author: name };
      await unless(whyNot(rights, 'write', entry) ?? whyNotAs(given.author), 'write', given);
      const replaced = [given.supersedes ?? [], given.chooses ?? []].flat();
      if (replaced.length > 0) await mayUpdate(replaced, given);
      return entry;
    },
    async update<Given extends { author?: string }>(id: string, given: Given): Promise<Given> {
      await unless(whyNotAs(given.author), 'update', { id, ...given });
      await mayUpdate([id], { id, ...given });
      return { ...given, author: name };
    },
  };
}

export function denial(role: string, policy: string, tool: string, reason: string): CairnError {
  return new CairnError('DENIED', `The role ${role} was refused ${tool}: ${reason}.`, {
    details: { role, policy },
    hint: `If it should be allowed, change the role's \`${policy}\`.`,
  });
}

function whyNot(rights: BoardRights, verb: Verb, { kind, topic }: Target): string | undefined {
  const { topics, [verb]: kinds = verb === 'read' } = rights;
  if (kinds === false) return `it may not ${verb} entries`;
  if (kinds !== true && kind !== undefined && !kinds.includes(kind)) return `it may ${verb} only ${kinds.join(', ')}`;
  return topics && topic !== undefined && !topics.includes(topic) ? `its topics are ${topics.join(', ')}` : undefined;
}
