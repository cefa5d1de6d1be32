import { readdirSync, type Stats, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { digest } from '../../core/key.ts';
import type { Agent, Environment, Turn, TurnContext } from '../agent.ts';
import type { WarmMode } from './mode.ts';

/** Enough for `.opencode/skills/NAME/SKILL.md`. */
const STAMP_DEPTH = 3;

/** All that is fixed when a process starts. Nothing, if it could not start: a process of its own then says why. */
export function keyOf(agent: Agent, mode: WarmMode, turn: Turn, context: TurnContext): string | undefined {
  const { prompt: _prompt, schema: _schema, session: _session, ...settings } = turn;
  if (!mode.fixesSystem) delete settings.system;
  const { cwd, stateDir, confinement } = context;
  const env = sharedEnvironment(context.env);
  try {
    const walls = confinement?.wrap?.({ command: agent.program!.command, args: [], cwd, env }, []).args ?? [];
    // A mount holds a file, not its name. One that was replaced since is out of date, and no longer protected.
    const mounted = [cwd, ...new Set(walls.filter(isAbsolute))].map((path) => statOf(path)?.ino);
    const loaded = mode.loads(context).map((path) => stamp(path, STAMP_DEPTH));
    return digest(JSON.stringify([agent.name, settings, cwd, stateDir, env, confinement, walls, mounted, loaded]));
  } catch {
    return undefined;
  }
}

/** A process that serves many steps is told only the run. */
export function sharedEnvironment(env: Environment): Environment {
  return { ...env, CAIRN_STEP: env.CAIRN_STEP?.replace(/\/[^/]+$/, '') };
}

/** CLIs look for a project's files in the folders above it too. */
export function inAndAbove(dir: string, names: string[]): string[] {
  const here = names.map((name) => join(dir, name));
  return dirname(dir) === dir ? here : [...here, ...inAndAbove(dirname(dir), names)];
}

function stamp(path: string, depth: number): unknown {
  const found = statOf(path);
  if (!found?.isDirectory()) return found && [found.ino, found.size, found.mtimeMs];
  const names = depth > 0 ? readdirSync(path).filter((name) => name !== 'node_modules') : [];
  return names.map((name) => [name, stamp(join(path, name), depth - 1)]);
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
