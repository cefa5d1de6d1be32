// Node's module hooks for workflow files. They are synchronous and hold no logic of their own, so that the same
// functions serve `module.registerHooks` and, before Node 22.15, the hooks thread of `module.register`.

/** Importing this prefix followed by a `Bundle` as JSON hands the bundle over, on whichever thread this runs. */
export const BUNDLE_PREFIX = 'cairn-bundle:';

export interface Bundle {
  entry: string;
  /** By URL. A link is the URL that a specifier leads to, or `null` if Cairn's own copy answers it. */
  modules: Record<string, { source: string; links: Record<string, string | null> }>;
}

const modules = new Map<string | undefined, Bundle['modules'][string]>();

export function resolve<Context extends { parentURL?: string }, Result>(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Result,
) {
  const found = (url: string) => ({ url, format: 'module', importAttributes: {}, shortCircuit: true });
  if (specifier.startsWith(BUNDLE_PREFIX)) {
    const bundle: Bundle = JSON.parse(specifier.slice(BUNDLE_PREFIX.length));
    for (const [url, module] of Object.entries(bundle.modules)) modules.set(url, module);
    return found(bundle.entry);
  }
  const link = modules.get(context.parentURL)?.links[specifier];
  if (typeof link === 'string') return found(link);
  // One file, where the package has a hundred.
  if (link === null && specifier === 'zod') return next('#dist/zod', { ...context, parentURL: import.meta.url });
  // Steps find their run through module state, so there must be only one Cairn.
  const isCairns = link === null || /^cairnflow(?:\/|$)/.test(specifier);
  return next(specifier, isCairns ? { ...context, parentURL: import.meta.url } : context);
}

export function load<Context, Result>(url: string, context: Context, next: (url: string, context: Context) => Result) {
  const module = modules.get(url);
  return module ? { format: 'module', source: module.source, shortCircuit: true } : next(url, context);
}
