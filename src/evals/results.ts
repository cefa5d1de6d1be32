import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { badUsage, CairnError } from '../core/errors.ts';
import type { RunStatus } from '../core/events.ts';
import type { Project } from '../core/project.ts';
import { didYouMean } from '../core/suggest.ts';
import type { Usage } from '../core/usage.ts';
import { replaceFile } from '../workspace/replace-file.ts';
import type { CheckResult } from './cases.ts';
import type { Difference } from './differences.ts';

/** The latest outcome of a suite. */
export interface EvalResult {
  suite: string;
  kind: 'snapshot' | 'cases';
  workflow: string;
  /** Of the workflow's source and the suite's file. With another, the result is `stale`. */
  hash: string;
  stale: boolean;
  at: string;
  /** From 0 to 1. Of several variants, the lowest. */
  score: number;
  passed: boolean;
  differences: Difference[];
  variants: Variant[];
}

/** One agent and model over all cases. */
export interface Variant {
  agent: string | null;
  model: string | null;
  simulated: boolean;
  score: number;
  usage: Usage;
  elapsedMs: number;
  cases: { name: string; runId: string; status: RunStatus; score: number; checks: CheckResult[] }[];
}

export interface Suite {
  id: string;
  kind: EvalResult['kind'];
  file: string;
}

const FOLDER = 'evals';
const SUITE_FILE = /^(.+?)(\.snapshot\.json|\.ya?ml|\.json)$/i;

export function listSuites(root: string): Suite[] {
  const names = existsSync(join(root, FOLDER)) ? readdirSync(join(root, FOLDER)).sort() : [];
  return names.flatMap((name) => {
    const [, id, ending = ''] = SUITE_FILE.exec(name) ?? [];
    return id === undefined
      ? []
      : { id, kind: ending.toLowerCase() === '.snapshot.json' ? 'snapshot' : 'cases', file: join(root, FOLDER, name) };
  });
}

export function findSuite(root: string, id: string): Suite {
  const suites = listSuites(root);
  const found = suites.find((suite) => suite.id === id);
  if (found) return found;
  const ids = suites.map((suite) => suite.id);
  throw new CairnError('UNKNOWN_SUITE', `There is no suite "${id}" in ${join(root, FOLDER)}.`, {
    hint: `${didYouMean(id, ids)}\`cairn eval snapshot RUN --id SUITE\` makes one from a run.`,
  });
}

export function snapshotFile(root: string, id: string): string {
  if (/^\w[\w-]{0,99}$/.test(id)) return join(root, FOLDER, `${id}.snapshot.json`);
  throw badUsage(`"${id}" cannot be the name of a suite.`, 'Use letters, digits and dashes.');
}

export function saveResult(project: Project, result: EvalResult): EvalResult {
  replaceFile(resultFile(project, result.suite), JSON.stringify(result));
  return result;
}

export function savedResult(project: Project, id: string): EvalResult | undefined {
  const file = resultFile(project, id);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function resultFile({ stateDir }: Project, id: string): string {
  return join(stateDir, 'eval-results', `${id}.json`);
}
