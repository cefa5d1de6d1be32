import { createRequire } from 'node:module';

/** Loads a package on first use, for code that cannot await and must not slow every start. */
export function onDemand<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= createRequire(import.meta.url)(name));
}
