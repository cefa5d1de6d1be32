import type { Environment } from '../../core/project.ts';
import { withoutSecrets } from '../secrets.ts';
import type { Policy } from './profile.ts';

/** What any program needs in order to start, to find its files and to get through a proxy. */
const BASIC =
  /^(PATH|PATHEXT|HOME|USER|USERPROFILE|SYSTEMROOT|(LOCAL)?APPDATA|SHELL|TERM|TZ|LANG|LC_\w+|TMPDIR|TE?MP|XDG_\w+_HOME|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS)$/i;

/** What a program needs besides: its keys by name, and a pattern for the variables that configure it. */
export interface OwnVariables {
  secrets?: string[];
  settings?: RegExp;
}

/** The part of `inherited` that the policy lets through, under what the step was `given`. A denial beats both. */
export function confinedEnvironment(
  { env: { inherit, expose, deny } }: Policy,
  inherited: Environment,
  given: Environment = {},
  { secrets = [], settings }: OwnVariables = {},
): Environment {
  const named = [...secrets, ...expose];
  const passed = Object.entries(withoutSecrets(inherited, named)).filter(
    ([name]) => inherit || named.includes(name) || BASIC.test(name) || settings?.test(name),
  );
  return Object.fromEntries([...passed, ...Object.entries(given)].filter(([name]) => !deny.includes(name)));
}
