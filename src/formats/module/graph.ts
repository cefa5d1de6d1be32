import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import type { AnyNode } from 'acorn';
import { simple as walk } from 'acorn-walk';
import { CairnError } from '../../core/errors.ts';
import type { SourceFiles } from '../source-files.ts';
import { literalOf, type ParsedFile, parseFile, placeIn } from '../syntax.ts';

export interface Import {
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
export function readGraph(entry: ParsedFile, files: SourceFiles): Map<string, Module> {
  const modules = new Map<string, Module>();
  const visit = (parsed: ParsedFile) => {
    const module = { ...parsed, imports: importsOf(parsed, files) };
    modules.set(parsed.file, module);
    for (const { file } of module.imports) {
      if (file === undefined || modules.has(file)) continue;
      const text = files.read(file);
      if (/\.json$/i.test(file)) visit(parseFile(file, `export default JSON.parse(${JSON.stringify(text)});`));
      else if (!isCommonJs(file, text)) visit(parseFile(file, text));
    }
  };
  visit(entry);
  return modules;
}

function importsOf(parsed: ParsedFile, files: SourceFiles): Import[] {
  const imports: Import[] = [];
  const add = ({ source, type }: { source?: AnyNode | null; type: string }) => {
    const specifier = literalOf(source);
    if (typeof specifier !== 'string') return;
    const place = placeIn(parsed, source!);
    if (!/^\.\.?\//.test(specifier))
      return void imports.push({ specifier, place, fromCairn: lacksZod(parsed.file, specifier) });
    const file = candidatesFor(resolve(dirname(parsed.file), specifier)).find((path) => files.has(path));
    if (file) imports.push({ specifier, place, file });
    else if (type !== 'ImportExpression') {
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
function lacksZod(file: string, specifier: string): boolean {
  if (!/^zod(?:\/|$)/.test(specifier)) return false;
  try {
    createRequire(file).resolve(specifier);
    return false;
  } catch {
    return true;
  }
}
