import { useSyncExternalStore } from 'react';

/** A value that lives outside React, with a hook that follows it. */
export function signal<Value>(value: Value) {
  const listeners = new Set<() => void>();
  const get = () => value;
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get,
    subscribe,
    use: () => useSyncExternalStore(subscribe, get),
    set(next: Value) {
      if (next === value) return;
      value = next;
      for (const listener of listeners) listener();
    },
  };
}

/** One that all tabs share. Unlike a cookie, it is never sent by itself and no other port can read it. */
export function storedSignal(key: string) {
  // Another tab may have written it, and this one not yet have heard.
  const get = () => localStorage.getItem(key);
  const heard = signal(get());
  addEventListener('storage', () => heard.set(get()));
  function set(value: string | null): void {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
    heard.set(value);
  }
  return { ...heard, get, set };
}
