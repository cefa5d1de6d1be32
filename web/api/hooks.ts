import { keepPreviousData, QueryClient, useMutation, useQuery } from '@tanstack/react-query';
import type { Remote, Right } from '../../src/operations/context.ts';
import type { OperationName } from '../../src/operations/index.ts';
import { type InputOf, isConnected, perform, request, token } from './client.ts';

// The browser's idea of being online says nothing about loopback.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});
token.subscribe(() => queries.clear());
isConnected.subscribe(() => isConnected.get() && void queries.invalidateQueries());

interface Options {
  /** Fetch again this often, while the page is visible. */
  everyMs?: number | false;
  enabled?: boolean;
  /** Show the last result until that of a changed input has come. */
  keepsLast?: boolean;
  /** Fetch it once for as long as it is on show. */
  isPinned?: boolean;
}

/** The result of an operation that reads. */
export function useOperation<Name extends OperationName>(name: Name, input: InputOf<Name>, options?: Options) {
  return useRead([name, input], (abort) => perform(name, input, abort), options);
}

/** The answer to a GET. */
export function useResource<Result>(path: string, options?: Options) {
  return useRead([path], (signal) => request<Result>(path, { signal }), options);
}

/** An operation that changes something: call its `mutate(input)`. All that is on show is then fetched again. */
export function useAction<Name extends OperationName>(name: Name) {
  return useMutation({
    mutationFn: (input: InputOf<Name>) => perform(name, input),
    onSettled: () => void queries.invalidateQueries(),
  });
}

export function useSession() {
  return useResource<{ caller: Remote; project: string; run: { runId: string } | null }>('/session');
}

/** Whether the token that is signed in has this right. */
export function useCan(right: Right): boolean {
  return useSession().data?.caller.rights.includes(right) ?? false;
}

function useRead<Result>(
  queryKey: unknown[],
  read: (abort: AbortSignal) => Promise<Result>,
  { everyMs, enabled, keepsLast, isPinned }: Options = {},
) {
  return useQuery({
    queryKey,
    queryFn: ({ signal }) => read(signal),
    refetchInterval: everyMs,
    enabled,
    ...(isPinned && { staleTime: 'static', gcTime: 0 }),
    placeholderData: keepsLast ? keepPreviousData : undefined,
  });
}
