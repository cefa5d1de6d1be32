import { existsSync } from 'node:fs';
import { digest } from '../core/key.ts';
import type { Project } from '../core/project.ts';
import { inHome } from '../process/sandbox/paths.ts';

export type Place = Pick<Project, 'root' | 'env'>;

/** All of telemetry that is loaded while it is off. */
export function isSwitchedOn(place: Place): boolean {
  return Boolean(place.env.CAIRN_TRACES_URL || place.env.CAIRN_TEAM_URL) || existsSync(settingsFile(place));
}

/** It is the user's own, so that nothing in a cloned repository can say where data or a token goes. */
export function settingsFile({ root, env }: Place): string {
  return inHome(`.config/cairn/telemetry/${digest(root)}.json`, env);
}
