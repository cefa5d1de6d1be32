import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import { parseJson } from '../json.ts';
import type { SourceFiles } from '../source-files.ts';
import { parseFile } from '../syntax.ts';

/** Runs a CommonJS module. It and the files that it requires are read as the run's source, and never from Node's cache. */
export function requireSource(entry: string, files: SourceFiles): unknown {
  const modules = new Map<string, { exports: unknown }>();
  const load = (file: string): unknown => {
    if (/\.json$/i.test(file)) return parseJson(files.read(file), file);
    if (modules.has(file)) return modules.get(file)!.exports;
    const module = { exports: {} };
    modules.set(file, module);
    const require = (specifier: string) => {
      const path = resolve(dirname(file), specifier);
      const candidates = [path, `${path}.js`, `${path}.json`, join(path, 'index.js')];
      const own = specifier.startsWith('.') && candidates.find((each) => files.has(each));
      return own ? load(own) : createRequire(file)(specifier);
    };
    compile(file, files).call(module.exports, module.exports, require, module, file, dirname(file));
    return module.exports;
  };
  return load(entry);
}

/** Runs nothing. Throws if the syntax is bad. */
export function compile(file: string, files: SourceFiles) {
  const text = files.read(file);
  try {
    return compileFunction(text, ['exports', 'require', 'module', '__filename', '__dirname'], { filename: file });
  } catch (error) {
    // The parser says where.
    parseFile(file, text);
    throw error;
  }
}
