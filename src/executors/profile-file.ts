import { basename, posix, resolve } from 'node:path';
import { CairnError, toErrorData } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import type { Allowed, Profile } from '../core/sandbox.ts';
import { didYouMean } from '../core/suggest.ts';
import { BUILT_INS, isBuiltIn } from '../process/sandbox/profile.ts';
import { isFile, readText } from '../workspace/text-file.ts';

const MAX_BYTES = 2 ** 20;
const FIELDS = ['extends', 'readPaths', 'writePaths', 'execute', 'network', 'env', 'id', 'schemaVersion'];
const NOTES = ['$schema', 'title', 'description', 'metadata', 'hostInstructions', 'workerOutput'];
/** Cool Workflow's names for a worker's own files. Cairn passes the prompt and the result through pipes. */
const WORKER_FILES = /^\$(runDir|workerDir|inputPath|resultPath|artifactsDir|logsDir)(\/|$)/;
const NOTHING: Profile = { ...BUILT_INS['locked-down']!, env: { inherit: false, expose: [], deny: [] } };

/** A built-in by its name, or a file from the first of `folders` that has it. `none` has no profile. */
export function loadProfile(reference: string, folders: string[]): { profile: Profile | undefined; file?: string } {
  if (isBuiltIn(reference)) return { profile: BUILT_INS[reference] };
  const file = folders.map((folder) => resolve(folder, reference)).find(isFile);
  if (!file) {
    const names = Object.keys(BUILT_INS);
    throw new CairnError('INVALID_OPTION', `There is no sandbox "${reference}".`, {
      hint: `${didYouMean(reference, names)}Give one of ${names.join(', ')}, or the path of a profile file.`,
    });
  }
  const text = readText(file, MAX_BYTES);
  try {
    return { profile: toProfile(JSON.parse(text), basename(file, '.json')), file };
  } catch (error) {
    throw new CairnError('INVALID_PROFILE', `${basename(file)} is no sandbox profile: ${toErrorData(error).message}.`, {
      place: file,
      hint: 'Mend it, and check it with `cairn sandbox validate FILE`.',
    });
  }
}

// A step's key needs the profile at once, so this cannot wait for a schema validator to load.
function toProfile(json: unknown, fileName: string): Profile {
  const given = fieldsOf(json, 'the file', [...FIELDS, ...NOTES]);
  const { id = fileName, schemaVersion = 1, extends: parent } = given;
  must(schemaVersion === 1, 'schemaVersion must be 1');
  must(typeof id === 'string', 'id must be a text');
  const base = parent === undefined ? NOTHING : typeof parent === 'string' && isBuiltIn(parent) && BUILT_INS[parent];
  must(base, 'extends must be workspace-write, readonly or locked-down');

  const execute = fieldsOf(given.execute, 'execute', ['mode', 'allow', 'deny']);
  const network = fieldsOf(given.network, 'network', ['mode', 'allow']);
  const { inherit = base.env.inherit, expose, deny } = fieldsOf(given.env, 'env', ['inherit', 'expose', 'deny']);
  must(typeof inherit === 'boolean', 'env.inherit must be true or false');
  return {
    name: id,
    read: given.readPaths === undefined ? base.read : paths(given.readPaths, 'readPaths'),
    write: given.writePaths === undefined ? base.write : paths(given.writePaths, 'writePaths'),
    commands: allowed(execute, 'execute', base.commands),
    deniedCommands: texts(execute.deny, 'execute.deny'),
    network: allowed(network, 'network', base.network),
    env: { inherit, expose: texts(expose, 'env.expose'), deny: texts(deny, 'env.deny') },
  };
}

function allowed({ mode, allow }: Record<string, unknown>, field: string, inherited: Allowed): Allowed {
  const listed = texts(allow, `${field}.allow`);
  if (mode === 'allowlist') return listed;
  must(mode === undefined || mode === 'none' || mode === 'any', `${field}.mode must be none, allowlist or any`);
  must(mode !== undefined || listed.length === 0, `${field}.allow needs the mode "allowlist"`);
  return mode === 'none' ? [] : (mode ?? inherited);
}

function paths(value: unknown, field: string): string[] {
  const own = texts(value, field).filter((path) => !WORKER_FILES.test(path));
  const plainPaths = own.map((path) => {
    const plain = path.replace(/^\$cwd(?=\/|$)/, '.');
    must(!plain.split(/[\\/]/).includes('..'), `${field} has "${path}", and a path may not hold ".."`);
    must(
      !/^\$|[*\p{Cc}]/u.test(plain),
      `${field} has ${JSON.stringify(path)}, and takes no patterns and no variable but $cwd`,
    );
    return posix.normalize(plain).replace(/(?<=.)\/$/, '');
  });
  return plainPaths.sort();
}

function texts(value: unknown = [], field: string): string[] {
  must(
    Array.isArray(value) && value.every((item) => typeof item === 'string' && item.trim()),
    `${field} must be a list of texts`,
  );
  return [...new Set<string>(value)].sort();
}

function fieldsOf(value: unknown = {}, subject: string, known: string[]): Record<string, unknown> {
  must(isRecord(value), `${subject} must be an object`);
  for (const name of Object.keys(value)) {
    must(
      known.includes(name),
      `${subject} has the unknown field "${name}". ${didYouMean(name, known)}It takes ${known.join(', ')}`,
    );
  }
  return value;
}

function must(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new Error(problem);
}
