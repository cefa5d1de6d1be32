import { blamedSteps, CairnError, toErrorData } from '../core/errors.ts';
import type { Missing } from '../core/findings.ts';
import { excerpt } from '../core/text.ts';
import { Branch } from '../engine/branch.ts';
import { pipeline } from '../steps/fan-out.ts';
import type { Seat } from './seats.ts';

/** Runs `work` for all at once. One that fails is missing: the run is `partial`, and a resume tries it again. */
export async function gather<Item, T>(
  items: readonly Item[],
  nameOf: (item: Item, index: number) => string,
  work: (item: Item, index: number) => T,
): Promise<{ present: Awaited<T>[]; missing: Missing[] }> {
  const { pass } = Branch.current('A pattern');
  const missing: Missing[] = [];
  const results = await pipeline(items, async (item, _item, index) => {
    try {
      return [await work(item, index)] as const;
    } catch (error) {
      const { code, message } = pass.describe(error, 'WORKFLOW_FAILED');
      const [step] = blamedSteps(error);
      missing[index] = {
        name: nameOf(item, index),
        ...(step && { step }),
        error: { code, message: excerpt(message, 300) },
      };
      throw error;
    }
  });
  return { present: results.flatMap((result) => result ?? []), missing: missing.filter(Boolean) };
}

export function gatherSeats<T>(seats: readonly Seat[], work: (seat: Seat, index: number) => T) {
  return gather(
    seats.map(({ name }) => name),
    String,
    (_name, index) => work(seats[index]!, index),
  );
}

/** For work of which none may be missing. All of it runs to its end, so that a resume has only the failures left. */
export async function all<Item, T>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<T>,
): Promise<T[]> {
  const errors: unknown[] = [];
  const results = await pipeline(items, (item, _item, index) =>
    work(item, index).catch((error) => void errors.push(error)),
  );
  if (errors.length === 0) return results as T[];
  const { code, message, hint } = toErrorData(errors[0]);
  throw new CairnError(code, message, { hint, cause: new AggregateError(errors) });
}

export function majorityOf(count: number): number {
  return Math.floor(count / 2) + 1;
}

export function namesOf(missing: readonly Missing[]): string {
  const rest = missing.length > 20 ? [`${missing.length - 20} more`] : [];
  return [...missing.slice(0, 20).map(({ name }) => name), ...rest].join(', ');
}
