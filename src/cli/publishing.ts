import { operations, type ResultOf } from '../operations/index.ts';
import { execute } from '../operations/operation.ts';
import type { Detour } from './commands.ts';
import { describeDestination } from './package-text.ts';
import { painter, writeErr } from './terminal.ts';

/** Shows the files and the destination, asks if there is someone to ask, and uploads exactly what was shown. */
export const showFirst: Detour = async ({ input: { yes, ...input } }, context, carryOut) => {
  if (input.dryRun) return carryOut(input, context);
  const plan = (await execute(
    'publish',
    operations.publish,
    { ...input, dryRun: true },
    context,
  )) as ResultOf<'publish'>;
  writeErr(`${describeDestination(plan, painter(process.stderr))}\n\n`);
  if (!yes && process.stdin.isTTY && process.stderr.isTTY) {
    const { confirm } = await import('@clack/prompts');
    if ((await confirm({ message: 'Publish it?', initialValue: false, output: process.stderr })) !== true) {
      writeErr('Nothing was uploaded.\n');
      return 1;
    }
  }
  return carryOut({ ...input, hash: plan.hash }, context);
};
