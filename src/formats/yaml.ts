import { createRequire } from 'node:module';

let library: typeof import('js-yaml') | undefined;

/** Loaded on first use, so that finding or running a script does not pay for it. */
export function yaml(): typeof import('js-yaml') {
  return (library ??= createRequire(import.meta.url)('js-yaml'));
}
