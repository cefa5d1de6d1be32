import type { RunOptions } from '../../core/events.ts';
import type { Config } from '../../core/project.ts';

/** The server whose workers take a run's attempts, if it has one. */
export function addressOf({ temporal }: Pick<RunOptions, 'temporal'>, config: Config): string | undefined {
  const address = temporal ?? config.temporal?.address;
  return address === 'off' ? undefined : address;
}
