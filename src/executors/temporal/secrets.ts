import type { Environment } from '../../agents/agent.ts';
import { CairnError } from '../../core/errors.ts';
import { isSurelySecret, Secrets } from '../../process/secrets.ts';
import type { Repository } from '../../workspace/repository.ts';
import { notPortable } from './luggage.ts';
import type { Order, Work } from './protocol.ts';

type Sealed = Pick<Order, 'work' | 'secrets'>;

// A placeholder that is in the text already, perhaps from an agent, must not get the value.
const [OPENING, LITERAL] = ['[secret:', '[secret::'];

/** A secret travels as the name of the variable in `env` that holds it. One that no variable holds cannot travel. */
export function withoutValues(work: Work, env: Environment, known: Secrets): Sealed {
  const variables = new Secrets(env);
  const copy: Work = JSON.parse(JSON.stringify(work).replaceAll(OPENING, LITERAL));
  const names = new Set(variables.namesIn(JSON.stringify(copy)));
  // A password such as "hunter2" is too short to be masked in text, but here its place tells what it is.
  for (const map of variableMaps(copy)) {
    for (const [name, value] of Object.entries(map)) {
      if (!value || !isSurelySecret(name) || variables.namesIn(value)) continue;
      const source = [name, ...Object.keys(env)].find((other) => env[other] === value && isSurelySecret(other));
      if (!source) continue;
      map[name] = `${OPENING}${source}]`;
      names.add(source);
    }
  }
  const text = variables.maskJson(JSON.stringify(copy));
  const homeless = known.namesIn(text);
  if (!homeless) return { work: text, secrets: [...names] };
  throw notPortable(
    `the secret ${homeless.join(', ')} is the value of no variable, and a secret is sent only as a variable's name`,
    'export it on the coordinator and on each worker',
  );
}

export function withValues({ work, secrets }: Sealed, env: Environment): Work {
  const missing = secrets.filter((name) => !env[name]);
  if (missing.length > 0) {
    throw new CairnError('MISSING_VARIABLE', `The step needs the secret ${missing.join(', ')}, which is not set.`, {
      hint: "Secrets do not travel. Export it before `cairn worker`, or give the step `queue: 'local'`.",
    });
  }
  const filled = work.replace(/\[secret:([^\]:[]+)\]/g, (_placeholder, name: string) =>
    JSON.stringify(env[name]!.trim()).slice(1, -1),
  );
  return JSON.parse(filled.replaceAll(LITERAL, OPENING));
}

/** Throws if what `commit` adds to `since` shows the value of a secret. */
export async function refuseSecrets(repository: Repository, since: string, commit: string, secrets: Secrets) {
  // A value of several lines may share its first and last with the one that it replaces, so a patch needs its context.
  const patches = '--patch --unified=3 --diff-merges=first-parent --no-ext-diff --no-textconv --no-color'.split(' ');
  const log = await repository.read(['log', '--format=message%n%w(0,1,1)%B', ...patches, commit, `^${since}`, '--']);
  for (const part of log.split(/(?<=\n)(?=diff --git |message\n)/)) {
    const lines = part.split('\n');
    const namesWithout = (dropped: RegExp) => {
      const kept = lines.filter((line) => !dropped.test(line)).map((line) => line.slice(1));
      return secrets.namesIn(kept.join('\n')) ?? [];
    };
    const isMessage = lines[0] === 'message';
    const before = isMessage ? [] : namesWithout(/^[^- ]/);
    const names = namesWithout(/^[-@\\]/).filter((name) => !before.includes(name));
    if (names.length === 0) continue;
    const file = isMessage ? 'A commit message' : lines[0]!.replace(/.* "?b\/|"$/g, '');
    throw new CairnError('SECRET_IN_FILES', `${file} holds the value of ${names.join(', ')}, and so was not pushed.`, {
      hint: 'Take the value out, or have git ignore the file.',
    });
  }
}

function variableMaps(work: Work): Environment[] {
  if ('command' in work) return [work.command.env ?? {}];
  const servers = Object.values(work.turn.turn.mcp ?? {}).map((server) =>
    'url' in server ? server.headers : server.env,
  );
  return [work.turn.env, work.custom?.env, ...servers].filter((map) => map !== undefined);
}
