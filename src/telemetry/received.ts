import { z } from 'zod';
import { badUsage } from '../core/errors.ts';
import type { Tally } from '../core/tally.ts';
import { MAX_NAME_LENGTH } from './names.ts';

const MAX_AGENTS = 1000;
const EARLIEST = Date.UTC(2020, 0);

const name = z.string().max(MAX_NAME_LENGTH);
const amount = z.number().min(0).max(1e15);
const count = amount.int();
const work = {
  calls: count,
  unpricedCalls: count,
  ms: amount,
  usage: z.object({ inputTokens: amount, outputTokens: amount, costUsd: amount.nullable() }),
};
const agent = z
  .object({ ...work, agent: name, model: name.nullable(), succeeded: count, failed: count })
  .refine(({ calls, unpricedCalls, succeeded, failed }) => Math.max(unpricedCalls, succeeded + failed) <= calls, {
    error: 'counts more than its calls',
  });
// Fields that a later Cairn adds are dropped.
const schema = z.object({
  id: z.string().regex(/^[\da-f]{20,64}$/),
  revision: count,
  workflow: name,
  version: name.nullable(),
  startedAt: count,
  status: z.enum(['succeeded', 'partial', 'failed', 'waiting', 'interrupted', 'cancelled', 'running']),
  simulated: z.boolean(),
  elapsedMs: amount,
  agents: z.array(agent).max(MAX_AGENTS),
  saved: z.object({ ...work, steps: count }),
});

/** A summary as it came from another machine, whose clock may be wrong. */
export function readReceived(summary: unknown): Tally {
  const { data, error } = schema.safeParse(summary);
  if (data) return { ...data, startedAt: Math.max(EARLIEST, Math.min(data.startedAt, Date.now())) };
  const [{ path, message }] = error.issues as [z.core.$ZodIssue];
  throw badUsage(
    `That is no summary of a run. ${['summary', ...path].join('.')}: ${message}`,
    'A Cairn sends these by itself, after `cairn telemetry on --team URL`.',
  );
}
