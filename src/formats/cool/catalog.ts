import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isFile, readText } from '../../workspace/text-file.ts';
import { callsOf, optionsOf } from '../module/scan.ts';
import { parseFile } from '../syntax.ts';
import { APP_FILE } from './detect.ts';

/** The manifests in `apps/ID/` and `workflows/ID/`. Other tools keep an `app.json` in such folders too. */
export function appsIn(home: string): string[] {
  return ['apps', 'workflows']
    .map((name) => join(home, name))
    .filter((dir) => existsSync(dir) && !isFile(dir))
    .flatMap((dir) => readdirSync(dir).map((name) => join(dir, name)))
    .filter((dir) => !isFile(dir))
    .map((dir) => join(dir, APP_FILE))
    .filter((file) => isFile(file) && /"(?:entrypoint|phases)"\s*:/.test(readText(file)))
    .sort();
}

/** What the text of a factory shows of its workflow. */
export function describeFactory(file: string, text: string): { name: string; description: string | null } {
  const { id, summary, title } = optionsOf(callsOf(parseFile(file, text), 'workflow')[0]?.arguments[0]).fields;
  return {
    name: typeof id === 'string' ? id : basename(file).replace(/(?:\.workflow)?\.c?js$/i, ''),
    description: [summary, title].find((each) => typeof each === 'string') ?? null,
  };
}
