import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { badUsage } from '../core/errors.ts';
import { readJson } from '../formats/json.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import { type Place, settingsFile } from './switch.ts';

export interface Settings {
  /** Each header is `NAME=VALUE`. */
  traces?: { url: string; headers: string[] };
  team?: { url: string; token: string | undefined };
}

export interface Destination {
  kind: keyof Settings;
  url: string;
  headers: Record<string, string>;
  setBy: 'command' | 'environment';
}

/** A variable replaces a saved setting whole, so a saved token never goes to another address. */
export function destinationsOf(place: Place): Destination[] {
  const { CAIRN_TRACES_URL, CAIRN_TRACES_AUTH_HEADERS, CAIRN_TEAM_URL, CAIRN_TEAM_TOKEN } = place.env;
  const given: Settings = {
    ...(CAIRN_TRACES_URL && { traces: { url: CAIRN_TRACES_URL, headers: listed(CAIRN_TRACES_AUTH_HEADERS) } }),
    ...(CAIRN_TEAM_URL && { team: { url: CAIRN_TEAM_URL, token: CAIRN_TEAM_TOKEN } }),
  };
  return check({ ...saved(place), ...given }).map((each) => ({
    ...each,
    setBy: each.kind in given ? 'environment' : 'command',
  }));
}

export function save(changes: Settings, place: Place): void {
  check(changes);
  const file = settingsFile(place);
  const text = JSON.stringify({ ...saved(place), ...changes, project: place.root }, null, 2);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, `${text}\n`, { mode: 0o600 });
}

export function discard(place: Place): void {
  rmSync(settingsFile(place), { force: true });
}

function saved(place: Place): Settings {
  const file = settingsFile(place);
  return existsSync(file) ? Object(readJson(file)) : {};
}

function check({ traces, team }: Settings): Omit<Destination, 'setBy'>[] {
  const destinations: Omit<Destination, 'setBy'>[] = [];
  if (traces) {
    const headers = Object.fromEntries(traces.headers.map(toHeader));
    destinations.push({ kind: 'traces', url: endpoint(traces.url, '/v1/traces'), headers });
  }
  if (team) {
    const token = team.token?.trim() ?? '';
    if (!/^[!-~]+$/.test(token)) {
      throw badUsage(
        "A team's server needs a token, with no space in it.",
        'Make one there with `cairn token create NAME --can report`, and give it as --token or CAIRN_TEAM_TOKEN.',
      );
    }
    const url = endpoint(team.url, '/operations/telemetryReceive');
    destinations.push({ kind: 'team', url, headers: { authorization: `Bearer ${token}` } });
  }
  return destinations;
}

// Neither of these two errors repeats what was given, since it may hold a secret.
function endpoint(text: string, path: string): string {
  const url = URL.parse(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw badUsage(
      'An address for telemetry must be http or https, with no password or query.',
      'Write it as http://localhost:4318, and give any secret as a header or token.',
    );
  }
  const base = url.origin + url.pathname.replace(/\/+$/, '');
  return base.endsWith(path) ? base : base + path;
}

function toHeader(text: string): [string, string] {
  const [, name, value] = /^([\w-]+) *[=:] *([ -~]+)$/.exec(text.trim()) ?? [];
  if (name) return [name.toLowerCase(), value!];
  throw badUsage('A header must be NAME=VALUE, in ASCII.', 'Write it as "authorization=Bearer TOKEN".');
}

function listed(text = ''): string[] {
  return text.split(',').filter((item) => item.trim() !== '');
}
