import { CairnError } from '../core/errors.ts';
import type { SuperviseOptions } from './types.ts';

/** Counts ticks and never reads a clock, so a suspended machine or a blocked event loop costs one tick at most. */
export function watchSilence(
  { command, silenceMs }: Pick<SuperviseOptions, 'command' | 'silenceMs'>,
  onStall: (error: CairnError) => void,
) {
  if (!silenceMs) return { reset() {}, stop() {} };
  const tickMs = Math.min(silenceMs / 10, 1000);
  let silentMs = 0;
  const timer = setInterval(() => {
    silentMs += tickMs;
    if (silentMs <= silenceMs) return;
    onStall(
      new CairnError('STALLED', `${command} printed nothing for ${silenceMs / 1000} s and was ended`, {
        hint: 'Check whether it waits for a login or for input. If it is only slow, allow a longer silence.',
      }),
    );
  }, tickMs);
  return { reset: () => void (silentMs = 0), stop: () => clearInterval(timer) };
}
