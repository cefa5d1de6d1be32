import type { Environment } from '../core/project.ts';
import { escapeRegExp } from '../core/text.ts';

const SURE_NAME =
  /(?:(?:API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER)[-_]?KEY|TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|_PWD|AUTHORIZATION)(?:_|$)/i;
const LIKELY_NAME = /(?:^|[-_])(?:KEYS?|PASS|PAT|AUTH|DSN|COOKIE|CREDENTIALS?)(?:_|$)/i;
/** These name something about a secret, as in TOKEN_URL or ACCESS_KEY_ID. */
const ABOUT_A_SECRET = /_(?:UR[LI]|ENDPOINT|HOST|DOMAIN|ID|NAME|USER|USERNAME|TYPE|MODE|METHOD|FILE|PATH|DIR|SOCK)$/i;
const TICKET = /^[A-Z]+-\d+$/;
// Git fails when GIT_CONFIG_COUNT names a key that is missing.
const HARMLESS_NAME = /^GIT_CONFIG_KEY_\d+$/;
const URL_WITH_PASSWORD = /^[a-z][a-z\d+.-]*:\/\/[^/\s:@]*:[^/\s@]+@/i;
// Proxy addresses may hold a password, but without them an agent cannot reach its model.
const PROXY_NAME = /^(?:https?|all)_proxy$/i;
// Masking "postgres", "3600" or the path of a key file would damage ordinary results and protect nothing.
const ORDINARY_VALUE = /^(?:.{0,7}|[a-z]{1,11}|(?:\/[\w.-]+){2,})$/is;

export function looksSecret(name: string, value = ''): boolean {
  return isSurelySecret(name, value) || (LIKELY_NAME.test(name) && !HARMLESS_NAME.test(name));
}

export function isSurelySecret(name: string, value = ''): boolean {
  return SURE_NAME.test(name) || URL_WITH_PASSWORD.test(value);
}

function needsMask(name: string, value: string): boolean {
  if (URL_WITH_PASSWORD.test(value)) return true;
  return looksSecret(name) && !ABOUT_A_SECRET.test(name) && !ORDINARY_VALUE.test(value) && !TICKET.test(value);
}

export function withoutSecrets(env: Environment, allowed: readonly string[]): Environment {
  const passes = ([name, value]: [string, string | undefined]) =>
    allowed.includes(name) || PROXY_NAME.test(name) || !looksSecret(name, value);
  return Object.fromEntries(Object.entries(env).filter(passes));
}

/** Knows the secret values of some environments, and puts `[secret:NAME]` in their place. */
export class Secrets {
  /** The variable's name for each spelling of a value: plain, and as it stands inside a JSON string. */
  readonly #names = new Map<string, string>();
  readonly #values = new Map<string, string>();
  #pattern: RegExp | undefined;

  constructor(env: Environment) {
    this.learn(env);
  }

  learn(env: Environment): void {
    const known = this.#names.size;
    for (const [name, untrimmed = ''] of Object.entries(env)) {
      const value = untrimmed.trim();
      if (!needsMask(name, value)) continue;
      this.#values.set(name, value);
      for (const spelling of [value, escapeJson(value), escapeJson(escapeJson(value))]) this.#names.set(spelling, name);
    }
    if (this.#names.size === known) return;
    const longestFirst = [...this.#names.keys()].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  }

  mask(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, (value) => placeholder(this.#names.get(value)!)) : text;
  }

  /** Masks the strings and keys of a JSON text and leaves its structure alone. */
  maskJson(json: string): string {
    if (!this.#pattern || json.search(this.#pattern) === -1) return json;
    return JSON.stringify(JSON.parse(json), (_key, value: unknown) => {
      if (typeof value === 'string') return this.mask(value);
      if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [this.mask(key), item]));
    });
  }

  maskData<T extends object>(data: T): T {
    return this.#pattern ? JSON.parse(this.maskJson(JSON.stringify(data))) : data;
  }

  namesIn(text: string): string[] | undefined {
    const found = this.#pattern && text.match(this.#pattern);
    return found ? [...new Set(found.map((value) => this.#names.get(value)!))] : undefined;
  }

  /** Undoes `maskJson` for `names`. Only for what a person gave: an agent could write a placeholder to get a value. */
  unmaskJson(json: string, names: readonly string[], onMissing: (name: string) => never): string {
    return names.reduce(
      (text, name) => text.replaceAll(placeholder(name), () => escapeJson(this.#values.get(name) ?? onMissing(name))),
      json,
    );
  }

  /** Masks a text that arrives in pieces, holding back any end that could be the start of a secret. */
  stream(write: (text: string) => void): { write(text: string): void; end(): void } {
    let held = '';
    return {
      write: (piece) => {
        const text = held + piece;
        const safeLength = this.#safeLength(text);
        held = text.slice(safeLength);
        write(this.mask(text.slice(0, safeLength)));
      },
      end: () => write(this.mask(held)),
    };
  }

  #safeLength(text: string): number {
    if (!this.#pattern) return text.length;
    let safe = text.length;
    for (const value of this.#names.keys()) {
      let start = text.indexOf(value[0]!, text.length - value.length + 1);
      while (start !== -1 && !value.startsWith(text.slice(start))) start = text.indexOf(value[0]!, start + 1);
      if (start !== -1) safe = Math.min(safe, start);
    }
    // One secret may end with the start of another.
    const cut = [...text.matchAll(this.#pattern)].find(
      ({ index, 0: value }) => index < safe && safe < index + value.length,
    );
    return cut?.index ?? safe;
  }
}

function placeholder(name: string): string {
  return `[secret:${name}]`;
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
