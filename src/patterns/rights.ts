import type { BoardQuery, BoardRights, Entry, EntryKind } from '../core/board.ts';

export type Verb = 'read' | 'write' | 'update';

/** Why a role may not do this to such an entry, or `undefined` if it may. */
export function whyNot(rights: BoardRights, verb: Verb, { kind, topic }: Partial<Pick<Entry, 'kind' | 'topic'>>) {
  const { topics, [verb]: kinds = verb === 'read' } = rights;
  if (kinds === false) return `it may not ${verb} entries`;
  if (kinds !== true && kind !== undefined && !kinds.includes(kind)) return `it may ${verb} only ${listed(kinds)}`;
  return topics && topic !== undefined && !topics.includes(topic) ? `its topics are ${listed(topics)}` : undefined;
}

/** A query may leave the kind and the topic open, but may name none that the role cannot read. */
export function whyNotRead(rights: BoardRights, { kind = [], topic = [] }: BoardQuery): string | undefined {
  const named = [
    {},
    ...[kind].flat().map((each) => ({ kind: each })),
    ...[topic].flat().map((each) => ({ topic: each })),
  ];
  return named.map((entry) => whyNot(rights, 'read', entry)).find(Boolean);
}

export function narrowed({ read, topics }: BoardRights, query: BoardQuery): BoardQuery {
  const kinds = Array.isArray(read) ? (read as EntryKind[]) : undefined;
  return { ...query, kind: query.kind ?? kinds, topic: query.topic ?? topics };
}

function listed(names: readonly string[]): string {
  return names.join(', ') || 'none';
}
