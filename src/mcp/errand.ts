import { toErrorData } from '../core/errors.ts';
import { Store } from '../operations/context.ts';
import { operations } from '../operations/index.ts';
import { execute } from '../operations/operation.ts';
import type { Errand, ErrandReply } from './apart.ts';

// The process of one operation. Its parent sends the errand and waits for one reply.
process.once('disconnect', () => process.exit());
process.once('message', async ({ name, input, remote }: Errand) => {
  const reply: ErrandReply = await execute(name, operations[name], input, { store: new Store({}), remote }).then(
    (result) => ({ result }),
    (error: unknown) => ({ error: toErrorData(error, 'INTERNAL') }),
  );
  process.send!(reply, () => process.exit());
});
