import nodeModule from 'node:module';
import { pathToFileURL } from 'node:url';
import { CairnError, toErrorData } from '../../core/errors.ts';
import { type Bundle, BUNDLE_PREFIX, load, resolve } from './hooks.ts';
import type { Module } from './modules.ts';

let hasHooks = false;
let imports = 0;

/**
 * Runs the modules as they were read. Each call gives new instances, so that an edit is seen and no module state
 * leaks from one run into another. `asMain` keeps the plain URL where it can, for scripts that compare it to `argv[1]`.
 */
export function importModules(modules: Map<string, Module>, { asMain = false } = {}): Promise<Record<string, unknown>> {
  if (!hasHooks) installHooks();
  const query = imports++ === 0 && asMain ? '' : `?cairn=${imports}`;
  const urlOf = (file: string) => pathToFileURL(file).href + query;
  const bundle: Bundle = { entry: urlOf(modules.keys().next().value!), modules: {} };
  for (const { file, code, imports: its } of modules.values()) {
    const links: Record<string, string | null> = {};
    for (const { specifier, file: target, fromCairn } of its) {
      if (target !== undefined && modules.has(target)) links[specifier] = urlOf(target);
      if (fromCairn) links[specifier] = null;
    }
    bundle.modules[urlOf(file)] = { source: code, links };
  }
  return import(BUNDLE_PREFIX + JSON.stringify(bundle));
}

/** Node does not say where a failed import stands. */
export function explainImportError(error: unknown, modules: Map<string, Module>): CairnError {
  const { message, place } = toErrorData(error);
  const named = /^(?:The requested module|Named export .*? The requested module) '(.+?)'/.exec(message)?.[1];
  const culprit = [...modules.values()]
    .flatMap((module) => module.imports)
    .find(({ specifier }) => specifier === named);
  const hint = error instanceof CairnError ? error.hint : 'Mend that and run the command again.';
  return new CairnError('LOAD_FAILED', `The workflow failed as it was loaded: ${message}`, {
    place: place ?? culprit?.place,
    hint,
    cause: error,
  });
}

function installHooks(): void {
  if (process.versions.bun) {
    throw new CairnError('LOAD_FAILED', 'Bun has no module hooks, which a TypeScript or JavaScript file needs.', {
      hint: 'Run `cairn` on Node, or use its standalone executable.',
    });
  }
  hasHooks = true;
  const { registerHooks } = nodeModule as { registerHooks?(hooks: object): void };
  if (registerHooks) registerHooks({ resolve, load });
  else nodeModule.register(pathToFileURL(nodeModule.createRequire(import.meta.url).resolve('#dist/hooks')));
}
