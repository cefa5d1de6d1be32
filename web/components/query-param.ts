import { useLocation, useSearchParams } from 'wouter';

/** A piece of a view's state that lives in its address. An empty text takes it out. */
export function useQueryParam(name: string, { replace = true } = {}): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  return [params.get(name) ?? '', (value) => setParams(withQuery(location.search, { [name]: value }), { replace })];
}

/** Gives the address of this view with a step open beside it. */
export function useStepAddress(): (stepKey: string) => string {
  const [[path], [params]] = [useLocation(), useSearchParams()];
  return (step) => `${path}?${withQuery(params, { step })}`;
}

export function withQuery(query: URLSearchParams | string, changes: Record<string, string>): URLSearchParams {
  const changed = new URLSearchParams(query);
  for (const [name, value] of Object.entries(changes)) {
    if (value) changed.set(name, value);
    else changed.delete(name);
  }
  return changed;
}
