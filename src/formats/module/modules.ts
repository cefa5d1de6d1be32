import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { AnyNode } from 'acorn';
import { simple as walk } from 'acorn-walk';
import { CairnError, hasCode } from '../../core/errors.ts';
import { parseJson } from '../json.ts';
import type { SourceFiles } from '../source-files.ts';
import { literalOf, type ParsedFile, parseFile, placeIn } from '../syntax.ts';

interface Import {
  specifier: string;
  place: string;
  /** The workflow's own file that it leads to. */
  file?: string;
  /** It is answered by the running Cairn, wherever the workflow lies. */
  fromCairn?: boolean;
}

export interface Module extends ParsedFile {
  imports: Import[];
}

const EXTENSIONS = ['.ts', '.mts', '.js', '.mjs'];

/** The entry and each file that it imports by a relative path, without running any. */
export function readModules(entry: ParsedFile, files: SourceFiles): Map<string, Module> {
  const modules = new Map<string, Module>();
  const visit = (parsed: ParsedFile) => {
    const module = { ...parsed, imports: importsOf(parsed, files) };
    modules.set(parsed.file, module);
    for (const { file } of module.imports) {
      if (file === undefined || modules.has(file)) continue;
      const text = files.read(file);
      if (/\.json$/i.test(file)) visit(jsonModule(file, text));
      else if (!isCommonJs(file, text)) visit(parseFile(file, text));
    }
  };
  visit(entry);
  return modules;
}

/** The npm package that an import names, if it names one. */
export function libraryOf(specifier: string): string | undefined {
  return /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
}

function jsonModule(file: string, text: string): ParsedFile {
  // Only so that a fault is reported with its place.
  parseJson(text, file);
  return parseFile(file, `export default JSON.parse(${JSON.stringify(text)});`);
}

function importsOf(parsed: ParsedFile, files: SourceFiles): Import[] {
  const imports: Import[] = [];
  const add = ({ source, type }: { source?: AnyNode | null; type: string }) => {
    const specifier = literalOf(source);
    if (typeof specifier !== 'string') return;
    const place = placeIn(parsed, source!);
    const isDynamic = type === 'ImportExpression';
    if (!/^\.\.?\//.test(specifier)) return void imports.push(packageImport(parsed.file, specifier, place, isDynamic));
    const file = candidatesFor(resolve(dirname(parsed.file), specifier)).find((path) => files.has(path));
    if (file) imports.push({ specifier, place, file });
    else if (!isDynamic) {
      throw new CairnError('LOAD_FAILED', `There is no file for the import "${specifier}".`, {
        place,
        hint: 'Mend the path, or restore the file.',
      });
    }
  };
  walk(parsed.program, {
    ImportDeclaration: add,
    ExportNamedDeclaration: add,
    ExportAllDeclaration: add,
    ImportExpression: add,
  });
  return imports;
}

/** TypeScript lets an import leave out the extension, or name the file that it would compile to. */
function candidatesFor(path: string): string[] {
  const extended = [path, join(path, 'index')].flatMap((base) => EXTENSIONS.map((extension) => base + extension));
  return [path, path.replace(/\.(m?)js$/, '.$1ts'), ...extended];
}

function isCommonJs(file: string, text: string): boolean {
  return (
    file.endsWith('.cjs') ||
    (file.endsWith('.js') &&
      /\b(?:module\.exports|exports\.\w+)\s*=/.test(text) &&
      !/^\s*(?:import|export)\s/m.test(text))
  );
}

/** Schemas are usually written with Zod, so a workflow with no `node_modules` gets Cairn's copy. */
function packageImport(file: string, specifier: string, place: string, isDynamic: boolean): Import {
  const name = libraryOf(specifier);
  if (name === undefined || name === 'cairnflow' || isInstalled(file, specifier)) return { specifier, place };
  if (name === 'zod' || isDynamic) return { specifier, place, fromCairn: name === 'zod' };
  throw new CairnError('LOAD_FAILED', `The package "${specifier}" is not installed.`, {
    place,
    hint: `Install it with \`npm install ${name}\`.`,
  });
}

function isInstalled(file: string, specifier: string): boolean {
  try {
    createRequire(file).resolve(specifier);
    return true;
  } catch (error) {
    // A package that can only be imported fails here with another code.
    return !hasCode(error, 'MODULE_NOT_FOUND');
  }
}
