import { plural } from '../../core/text.ts';
import type { Commands } from '../commands.ts';
import { INTERRUPTED } from '../exit-codes.ts';
import { printable, writeErr } from '../terminal.ts';

export const workerCommands: Commands<'worker'> = {
  worker: {
    examples: [
      'worker --temporal localhost:7233',
      'worker --temporal temporal.internal:7233 --queue gpu --concurrency 2',
    ],
    through:
      async () =>
      (request, { store }, carryOut) => {
        const drain = new AbortController();
        // A second signal does not wait for the attempts, which other workers then take over.
        for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
          process.on(signal, () => (drain.signal.aborted ? process.exit(INTERRUPTED) : drain.abort()));
        const onEntry = (entry: object) => void writeErr(`${printable(Object(entry).line)}\n`);
        return carryOut(request.input, { store, signal: drain.signal, onEntry });
      },
    render: ({ name, attempts }) => printable(`${name} has stopped, after ${plural(attempts, 'attempt')}.`),
  },
};
