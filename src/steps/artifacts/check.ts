import { readFileSync, statSync } from 'node:fs';
import { isAbsolute, normalize } from 'node:path';
import { CairnError, toErrorData } from '../../core/errors.ts';
import type { Artifact } from '../../core/findings.ts';
import { isRecord } from '../../core/json.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import { toJsonSchema } from '../../core/schema/json-schema.ts';
import { validate } from '../../core/schema/validate.ts';
import { checkOptions, expect } from '../../engine/options.ts';
import { hashFiles } from '../../workspace/fingerprints.ts';
import { fileInside } from '../../workspace/inside.ts';
import { readText } from '../../workspace/text-file.ts';
import type { ArtifactSpec } from './index.ts';

const MAX_BLANK_BYTES = 4096;

export function toSpec(given: string | ArtifactSpec): ArtifactSpec {
  const spec = isRecord(given) ? (given as ArtifactSpec) : { path: given as string };
  checkOptions('An artifact', spec as object, ['path', 'nonEmpty', 'headings', 'schema']);
  const { path, headings = [], schema } = spec;
  const isInside =
    typeof path === 'string' && path !== '' && !isAbsolute(path) && !/^\.\.(?:[\\/]|$)/.test(normalize(path));
  expect(isInside, "An artifact's path", 'a relative path inside the workspace', path);
  expect(
    Array.isArray(headings) && headings.every((each) => typeof each === 'string'),
    'headings',
    'a list of texts',
    headings,
  );
  if (schema) checkSchema(toJsonSchema(schema));
  return { ...spec, path: normalize(path).replaceAll('\\', '/') };
}

/** What an agent is told beforehand, so that its first try can pass. */
export function describeSpecs(specs: ArtifactSpec[]): string {
  const lines = specs.map(({ path, headings = [], schema }) =>
    [
      `- ${path}`,
      headings.length > 0 && `with the Markdown headings ${headings.map((each) => JSON.stringify(each)).join(', ')}`,
      schema && `as JSON that fits ${JSON.stringify(toJsonSchema(schema))}`,
    ]
      .filter(Boolean)
      .join(', '),
  );
  return ['Write these files. A program checks them when you are done:', ...lines].join('\n');
}

/** Hashes the files, or throws `CHECK_FAILED` with all that is wrong. */
export async function acceptArtifacts(dir: string, specs: ArtifactSpec[]): Promise<Artifact[]> {
  const problems: string[] = [];
  const artifacts: Artifact[] = [];
  for (const spec of specs) {
    const { path, nonEmpty = true, headings, schema } = spec;
    const found = fileInside(dir, path);
    const own =
      'problem' in found
        ? [found.problem]
        : await problemsIn(found.file, spec).catch((error) => [toErrorData(error).message.replace(found.file, 'it')]);
    problems.push(...own.map((problem) => `${path}: ${problem}`));
    const checks = ['exists', nonEmpty && 'not empty', headings && 'headings', schema && 'schema'].filter(
      Boolean,
    ) as string[];
    if (own.length === 0) artifacts.push({ path, hash: hashFiles(dir, [path])[path]!, status: 'checked', checks });
  }
  if (problems.length === 0) return artifacts;
  throw new CairnError('CHECK_FAILED', ['The files are not as the step declares them:', ...problems].join('\n- '), {
    details: { policy: 'artifacts', problems },
    hint: 'A resume runs the step again.',
  });
}

async function problemsIn(file: string, { nonEmpty = true, headings = [], schema }: ArtifactSpec): Promise<string[]> {
  // It may be a binary, and of any size.
  const isBlank = statSync(file).size <= MAX_BLANK_BYTES && readFileSync(file, 'utf8').trim() === '';
  if (nonEmpty && isBlank) return ['it is empty'];
  if (headings.length === 0 && !schema) return [];

  const text = readText(file);
  const present = new Set(headingsOf(text).map(plain));
  const absent = headings
    .filter((heading) => !present.has(plain(heading)))
    .map((heading) => `it has no heading "${heading}"`);
  const checked = schema && (await validate(schema, JSON.parse(text)));
  return checked && 'problems' in checked ? [...absent, ...checked.problems.slice(0, 20)] : absent;
}

/** A comment in a block of code is no heading. */
function headingsOf(markdown: string): string[] {
  const prose = markdown.replace(/^ {0,3}(`{3,}|~{3,})[^]*?(?:^ {0,3}\1|(?![^]))/gm, '');
  return prose.match(/^ {0,3}#{1,6}[ \t].*|^.+(?=\n {0,3}(?:=+|-+)[ \t]*$)/gm) ?? [];
}

function plain(heading: string): string {
  return heading
    .replace(/[#*_`:\s]+/g, ' ')
    .trim()
    .toLowerCase();
}
