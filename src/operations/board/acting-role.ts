import { excerpt } from '../../core/text.ts';
import { BoardReader } from '../../journal/board-reader.ts';
import { denial, guardOf } from '../../patterns/rights.ts';
import { Secrets } from '../../process/secrets.ts';
import type { Store } from '../context.ts';

/** The guard of the role whose agent started this process, if one did. Its refusals are noted on that agent's step. */
export async function guardOfStep(store: Store) {
  const [, runId, key = ''] = /^(.+)\/([^/]+)$/.exec(store.env.CAIRN_STEP ?? '') ?? [];
  const journal = runId === undefined ? undefined : await store.journalIfAny();
  const run = journal?.run(runId!);
  if (!journal || !run) return undefined;
  const { role, rights = {} } = journal.history(run).steps.get(key)?.info ?? {};
  if (role === undefined) return undefined;

  return guardOf(role, rights, {
    entries: async (ids) =>
      ids.map((id) => JSON.parse(new BoardReader(journal.database, { simulated: true }).get(id).data)),
    async deny(tool, input, reason) {
      const denied = { tool, input: excerpt(new Secrets(store.env).mask(input), 200) };
      await journal.database.transaction(() => journal.append(run, { type: 'attempt.noted', key, denied }));
      throw denial(role, 'board', tool, reason);
    },
  });
}
