import { isRunning, ownIdentity, type ProcessIdentity } from '../process/identity.ts';

export const HEARTBEAT_MS = 5_000;
const LEASE_MS = 30_000;

/** The one process that drives a run. */
export interface Owner extends ProcessIdentity {
  token: string;
  /** The process exists for this run alone, so it may be killed if it does not answer. */
  dedicated: boolean;
}

/** Drives of this process that are over, although the store could not be told. */
const retiredTokens = new Set<string>();

export function newOwner(dedicated: boolean): Owner {
  const token = Math.random().toString(36).slice(2);
  return { ...ownIdentity(), token, dedicated };
}

export function retire(owner: Owner): void {
  retiredTokens.add(owner.token);
}

export function isAlive(owner: Owner, lastHeartbeat: number): boolean {
  if (retiredTokens.has(owner.token)) return false;
  return isRunning(owner) ?? Math.abs(Date.now() - lastHeartbeat) < LEASE_MS;
}
