import type { Query } from '@tanstack/react-query';
import { useEffect, useMemo } from 'react';
import { useParams } from 'wouter';
import type { Overview } from '../../src/server/watch.ts';
import { address } from './client.ts';
import { queries, useResource } from './hooks.ts';

const LIVE_MS = 500;
/** The server's work for each look grows with the run. */
const MS_A_STEP = 0.02;
const AT_REST_MS = 2000;
/** The share of its time that the server may spend on one page's refreshes is 1 in this. */
const COURTESY = 4;

/** The parts of the address, which the router leaves half decoded. */
export function usePathParts(): Record<string, string | undefined> {
  const parts = Object.entries(useParams<Record<string, string | undefined>>());
  return Object.fromEntries(parts.map(([name, part]) => [name, part?.replace(/%[2-4][\dA-F]/gi, decodeURIComponent)]));
}

/** A run's overview as it moves. Whatever else is on show about the run follows it. */
export function useLiveRun(id: string) {
  const path = address`/runs/${id}/overview`;
  const { status, steps = 0 } = queries.getQueryData<Overview>([path]) ?? {};
  const everyMs = status === 'running' ? Math.max(LIVE_MS, steps * MS_A_STEP) : AT_REST_MS;
  const overview = useResource<Overview>(path, { everyMs });
  const follow = useMemo(() => follower(id, path), [id, path]);
  const revision = overview.data?.revision;
  useEffect(() => void (revision && follow(revision)), [follow, revision]);
  return overview;
}

/** Fetches one round at a time, so that a busy run neither floods the server nor has its last change missed. */
function follower(id: string, overviewPath: string) {
  const predicate = ({ queryKey: [name, input] }: Query) =>
    name !== overviewPath &&
    (String(name).startsWith(address`/runs/${id}/`) || [Object(input).run, Object(input).subject].includes(id));
  let latest: string | undefined;
  let isBehind = false;
  let isAtWork = false;

  return async (revision: string) => {
    isBehind = latest !== undefined;
    latest = revision;
    if (isAtWork) return;
    isAtWork = true;
    while (isBehind) {
      // An answer that is on its way may be from before the change.
      isBehind = queries.isFetching({ predicate }) > 0;
      const start = performance.now();
      await queries.invalidateQueries({ predicate }, { cancelRefetch: false });
      await new Promise((resolve) => setTimeout(resolve, (performance.now() - start) * (COURTESY - 1)));
    }
    isAtWork = false;
  };
}
