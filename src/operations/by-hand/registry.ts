import type { Entry } from '../../core/board.ts';
import { CairnError } from '../../core/errors.ts';
import { plainJson } from '../../core/json.ts';
import { canonical } from '../../core/key.ts';
import { didYouMean } from '../../core/suggest.ts';
import { checkDefinition } from '../../formats/fulcrum/by-hand.ts';
import { boardRead, boardWrite } from '../board/index.ts';
import type { Context } from '../context.ts';
import type { ByHandDefinition } from './types.ts';

const SHELF = { kind: 'artifact', scope: 'project', topic: 'workflows', type: 'definition' } as const;
const MAX_DEFINITIONS = 10_000;

export async function register(context: Context, definition: ByHandDefinition): Promise<void> {
  checkDefinition(definition);
  const value = plainJson(definition);
  const key = keyOf(definition);
  const older = await boardRead.handle({ ...SHELF, key }, context);
  // Programs register their definitions each time that they start.
  if (older.length === 1 && canonical(older[0]!.value) === canonical(value)) return;
  await boardWrite.handle({ ...SHELF, key, title: key, value, supersedes: older.map(({ id }) => id) }, context);
}

export async function list(context: Context): Promise<ByHandDefinition[]> {
  const entries: Entry[] = await boardRead.handle({ ...SHELF, limit: MAX_DEFINITIONS }, context);
  // Two processes may have registered the same one at once.
  return [...new Map(entries.map(({ key, value }) => [key, value as unknown as ByHandDefinition])).values()];
}

export async function findDefinition(context: Context, name: string, version?: string): Promise<ByHandDefinition> {
  const all = await list(context);
  const found = all.findLast((each) => each.name === name && (version === undefined || `${each.version}` === version));
  if (found) return found;
  const wanted = keyOf({ name, version });
  throw new CairnError('UNKNOWN_WORKFLOW', `No definition "${wanted}" is registered.`, {
    hint: `${didYouMean(wanted, all.map(version === undefined ? (each) => each.name : keyOf))}Hand it to \`byHand.register()\` first.`,
  });
}

function keyOf({ name, version }: Pick<ByHandDefinition, 'name' | 'version'>): string {
  return version === undefined ? name : `${name}@${version}`;
}
