import { once } from 'node:events';
import spawn from 'cross-spawn';
import { CairnError } from '../../core/errors.ts';
import { withoutCredentials } from '../../packages/fetch.ts';
import { npm, npmJson, npmMissing, registryFlags } from '../../packages/npm.ts';
import { effectiveRegistry } from '../../packages/registry.ts';
import type { Context } from '../context.ts';
import { reach } from './reach.ts';

interface Where {
  registry?: string;
}

/** npm has the terminal to itself, so Cairn never sees a password or a token. */
export async function login({ registry, create }: Where & { create?: boolean }, context: Context) {
  const call = await reach(registry, context);
  const { root: cwd, env } = call.project;
  const args = [create ? 'adduser' : 'login', ...registryFlags(call), '--no-update-notifier'];
  // It asks on its stdout, and ours is for the result.
  const child = spawn('npm', args, { cwd, env, stdio: [0, 2, 2] });
  const [exitCode] = await once(child, 'exit').catch(() => Promise.reject(npmMissing()));
  if (exitCode === 0) return whoami({ registry }, context);
  throw new CairnError('NOT_LOGGED_IN', 'npm could not log in.', {
    hint: 'It asks at a terminal. Add --create for a new account. In CI, put a token in .npmrc.',
  });
}

export async function whoami({ registry: flag }: Where, context: Context) {
  const call = await reach(flag, context);
  const [user, { registry }] = await Promise.all([npmJson<string>(['whoami'], call), effectiveRegistry(call)]);
  if (typeof user === 'string' && user !== '') return { user, registry: withoutCredentials(registry) };
  throw new CairnError('NOT_LOGGED_IN', 'The registry does not know your token.', {
    hint: 'Log in with `cairn auth login`.',
  });
}

export async function logout({ registry: flag }: Where, context: Context) {
  const call = await reach(flag, context);
  await npm(['logout'], call);
  return { registry: withoutCredentials((await effectiveRegistry(call)).registry) };
}
