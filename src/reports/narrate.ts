import { formatDuration } from '../core/duration.ts';
import type { StoredEvent } from '../core/events.ts';
import type { History } from '../core/history.ts';
import { excerpt, plural } from '../core/text.ts';
import type { Usage } from '../core/usage.ts';

export const SIMULATED = 'Simulated: the answers came from the mock agent, not from a model.';

const VERBS = { start: 'started', resume: 'resumed', continue: 'continued' };

/** One line on an event that `history` has already seen, or nothing if it is bookkeeping. */
export function narrate(event: StoredEvent, history: History): string | undefined {
  const step = 'key' in event ? history.step(event.key) : undefined;
  const label = step?.info.label;
  switch (event.type) {
    case 'pass.started':
      return `run ${VERBS[event.reason]}`;
    case 'pass.ended':
      return `run ${event.status}${event.error ? `: ${excerpt(event.error.message, 300)}` : ''}`;
    case 'source.changed':
      return history.editedPass === history.pass
        ? `the source of ${event.name || history.workflow} has changed`
        : undefined;
    case 'phase':
      return `== ${event.title}`;
    case 'log':
      return event.notice ? `note: ${event.text}` : event.text;
    case 'steps.reused':
      return `reused  ${plural(event.keys.length, 'step')}`;
    case 'attempt.started':
      return `start   ${label}${step!.attempts > 1 ? ` (attempt ${step!.attempts})` : ''}`;
    case 'attempt.noted':
      return event.denied && `denied  ${label}: ${event.denied.tool} ${event.denied.input ?? ''}`.trimEnd();
    case 'attempt.failed':
      return `retry   ${label}: ${excerpt(event.error.message, 300)}`;
    case 'run.forked':
      return `forked from run ${event.fork.run}`;
    case 'step.finished': {
      if (event.reusedFrom) return `reused  ${label} (from run ${event.reusedFrom})`;
      if (event.error) return `failed  ${label}: ${excerpt(event.error.message, 300)}`;
      const facts = [
        formatDuration(event.ms),
        step!.usage && formatUsage(step!.usage),
        step!.info.simulated && 'simulated',
      ];
      return `done    ${label} (${facts.filter(Boolean).join(', ')})`;
    }
    case 'failure.dropped':
      return event.stepKey ? undefined : `failed  ${event.label}: ${excerpt(event.error.message, 300)}`;
    case 'wait.opened':
      return step!.wait?.decision ? undefined : `waiting ${event.wait.label} (${event.wait.kind})`;
    case 'wait.settled':
      return `settled ${step!.wait?.label}: ${event.decision.choice ?? 'answered'} by ${event.decision.actor}${event.decision.via ? ` (${event.decision.via})` : ''}`;
    case 'step.claimed':
      return event.claim.until === 0 ? undefined : `claimed ${label} by ${event.claim.actor}`;
    case 'signal.sent':
      return `signal  ${event.topic} from ${event.decision.actor}`;
    default:
      return undefined;
  }
}

export function formatUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = inputTokens + outputTokens;
  const count =
    tokens < 1000 ? tokens : tokens < 1e6 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(1)}M`;
  return `${count} tokens, ${costUsd === null ? 'cost unknown' : formatCost(costUsd)}`;
}

export function formatCost(usd: number): string {
  return `$${usd.toFixed(usd < 0.1 ? 4 : 2)}`;
}
