import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import { CairnError } from '../core/errors.ts';
import type { Tokens } from '../journal/tokens.ts';
import type { Remote, Right } from '../operations/context.ts';
import { RIGHTS } from '../operations/tokens.ts';

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|::1)$/.test(host);
}

/** A page in the user's browser can reach loopback too: from its own origin, or by pointing its own name here. */
export function checkSite(request: Request, bound: string, allowed: string[]): void {
  const { host, hostname } = new URL(request.url);
  const name = hostname.replace(/^\[|\]$/g, '');
  const isListed = (each: string) => allowed.some((listed) => listed.toLowerCase() === each);
  if (!isLoopback(name) && name !== bound && !isListed(name) && (isLoopback(bound) || !isIP(name))) {
    throw new CairnError('FORBIDDEN', `This server does not answer to the name ${name}.`, {
      hint: 'If that name is yours, start it with `cairn serve --allow-host NAME`.',
    });
  }
  const origin = request.headers.get('origin');
  if (origin === null) return;
  if (URL.canParse(origin) && (new URL(origin).host === host || isListed(new URL(origin).host))) return;
  throw new CairnError('FORBIDDEN', `A page of ${origin} may not call this server.`, {
    hint: 'Call it from a program, or from a page that it serves.',
  });
}

export function tokenOf(request: Request): string | undefined {
  return /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
}

/** Who holds the request's token. */
export function identify(request: Request, ownToken: string, tokens: Tokens): Remote {
  const given = tokenOf(request);
  // Comparing hashes takes a time that says nothing of the token.
  if (given && hash('sha256', given) === hash('sha256', ownToken)) return { rights: RIGHTS };
  const named = given && tokens.find(given);
  if (named) return { name: named.name, rights: named.rights as Right[] };
  throw new CairnError('UNAUTHORIZED', given ? 'That token is unknown, or was revoked.' : 'The request has no token.', {
    hint: 'Send `Authorization: Bearer TOKEN`, with the token that the server printed or one from `cairn token create NAME`.',
  });
}
