// What needs no server. The rest is in test/real/temporal.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addUsage, NO_USAGE } from '../../src/core/usage.ts';
import { Follower } from '../../src/executors/temporal/follower.ts';
import { withoutValues, withValues } from '../../src/executors/temporal/secrets.ts';
import { Store } from '../../src/operations/context.ts';
import { admit } from '../../src/operations/remote.ts';
import { run } from '../../src/operations/running.ts';
import { Secrets } from '../../src/process/secrets.ts';
import { createProject } from '../support/project.js';

const SEEDED = { seed: 1, numRuns: 300 };

test("a text reaches a worker whole, with that worker's secret where the coordinator's was and nowhere else", () => {
  const [ours, theirs] = ['"ours"\\-12345', 'theirs-$&-"678'];
  const piece = fc.constantFrom(ours, '[secret:API_KEY]', '[secret:', '[secret::', ':', ']', '[', '"', '\\', 'é\n');
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const env = { API_KEY: ours };
      const sent = withoutValues({ command: { stdin: pieces.join('') } }, env, new Secrets(env));
      expect(sent.work).not.toContain('12345');
      const expected = pieces.map((each) => (each === ours ? theirs : each)).join('');
      expect(withValues(sent, { API_KEY: theirs }).command.stdin).toBe(expected);
    }),
    SEEDED,
  );
});

test('each event and token is told once, whichever heartbeats are missed and whenever the coordinator changes', () => {
  const beat = fc.record({
    tokens: fc.nat(9),
    hasEvent: fc.boolean(),
    fate: fc.constantFrom('seen', 'missed', 'crash'),
  });
  fc.assert(
    fc.property(fc.array(beat), (beats) => {
      const told = { events: [], usage: NO_USAGE, ticket: { id: 'a' } };
      const attempt = {
        report: (event) => (event.usage ? (told.usage = addUsage(told.usage, event.usage)) : told.events.push(event)),
        keep: (ticket) => (told.ticket = ticket),
      };
      const follow = () => new Follower(attempt, told.ticket, { stream: () => () => {} });
      const progress = { worker: 'w', handover: 1, events: [], usage: NO_USAGE, log: { from: 0, bytes: '' } };
      let follower = follow();
      for (const [index, { tokens, hasEvent, fate }] of beats.entries()) {
        progress.usage = addUsage(progress.usage, { inputTokens: tokens, outputTokens: 1, costUsd: tokens || null });
        if (hasEvent) progress.events.push({ type: 'notice', text: `${index}` });
        if (fate === 'crash') follower = follow();
        if (fate !== 'missed') follower.take(progress);
      }
      follower.take(progress, { isLast: true });
      expect([told.events, told.usage]).toEqual([progress.events, progress.usage]);
    }),
    SEEDED,
  );
});

test.each([{ temporal: '127.0.0.1:7233' }, { pushUncommitted: true }])(
  'a remote caller cannot set %o',
  async (input) => {
    const context = { store: new Store({ cwd: createProject().dir, env: {} }), remote: { rights: ['run', 'approve'] } };
    await expect(admit('run', run, input, context)).rejects.toMatchObject({ code: 'FORBIDDEN' });
  },
);
