import { useSearchParams } from 'wouter';

/** A piece of a view's state that lives in its address. An empty text takes it out. */
export function useQueryParam(name: string, { replace = true } = {}): [string, (value: string) => void] {
  const [params, setParams] = useSearchParams();
  const set = (value: string) => {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace });
  };
  return [params.get(name) ?? '', set];
}
