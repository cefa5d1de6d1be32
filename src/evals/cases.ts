import { valueAtDots } from '../core/dotted-path.ts';
import { CairnError, toErrorData } from '../core/errors.ts';
import { plainJson } from '../core/json.ts';
import { canonical } from '../core/key.ts';
import { closedObject } from '../core/schema/closed.ts';
import type { JsonSchema } from '../core/schema/types.ts';
import { validate } from '../core/schema/validate.ts';
import { excerpt, textOrJson } from '../core/text.ts';
import type { Workflow } from '../core/workflow.ts';
import { parseDocument } from '../formats/graph/document.ts';
import { call } from '../steps/call.ts';
import { execArguments } from '../steps/exec.ts';
import { worktree } from '../steps/worktree/index.ts';
import { readText } from '../workspace/text-file.ts';

/** Cases to run live. Each check passes or fails, and the score is the share that pass. */
export interface CaseSuite {
  workflow: string;
  /** The score that the gate asks for. */
  threshold: number;
  /** The gates that pass without a person. */
  confirm?: string[];
  cases: Case[];
}

export interface Case {
  name: string;
  input?: unknown;
  checks: Check[];
}

interface Check {
  /** Into the output, with dots. */
  path?: string;
  equals?: unknown;
  contains?: string;
  matches?: string;
  schema?: JsonSchema;
  /** A shell command, run on the files that the case left. It gets the output on stdin. */
  run?: string;
}

export interface CheckResult {
  check: string;
  /** Why it failed. */
  problem: string | null;
}

const text = { type: 'string' };
const CHECK = closedObject(
  { path: text, equals: {}, contains: text, matches: text, schema: { type: 'object' }, run: text },
  [],
);
const CASE = closedObject({ name: text, input: {}, checks: { type: 'array', minItems: 1, items: CHECK } }, [
  'name',
  'checks',
]);
const SCHEMA = closedObject(
  {
    workflow: text,
    threshold: { type: 'number', minimum: 0, maximum: 1, default: 1 },
    confirm: { type: 'array', items: text },
    cases: { type: 'array', minItems: 1, maxItems: 1000, items: CASE },
  },
  ['workflow', 'cases'],
);

export async function readCases(file: string): Promise<CaseSuite> {
  const refuse = (problems: string[]) =>
    new CairnError('INVALID_SUITE', problems.join('\n'), {
      place: file,
      hint: 'Mend the file and run the command again.',
    });
  const checked = await validate(SCHEMA, parseDocument(file, readText(file)).data);
  if ('problems' in checked) throw refuse(checked.problems);
  const suite = checked.value as CaseSuite;
  const problems = suite.cases.flatMap(({ name, checks }, index) => [
    ...(suite.cases.findIndex((other) => other.name === name) < index ? [`Two cases are named "${name}".`] : []),
    ...checks.flatMap((each) => flawOf(each) ?? []).map((flaw) => `A check of "${name}" ${flaw}`),
  ]);
  if (problems.length > 0) throw refuse(problems);
  return suite;
}

/** A workflow that runs one case and its checks. In a worktree, no case sees another's edits and the project sees none. */
export function caseWorkflow(subject: Workflow, { input, checks }: Case, isolate: boolean): Workflow {
  const runAndCheck = async (): Promise<CheckResult[]> => {
    const output = plainJson((await call(subject, input)) ?? null);
    const results: CheckResult[] = [];
    for (const each of checks) results.push({ check: JSON.stringify(each), problem: await problemWith(output, each) });
    return results;
  };
  return {
    // A case succeeds whatever its checks find, which must not count for the workflow in `stats`.
    meta: { name: `eval of ${subject.meta.name}` },
    run: async () => (isolate ? (await worktree('case', () => runAndCheck())).value : runAndCheck()),
  };
}

function flawOf({ path: _path, ...tests }: Check): string | undefined {
  if (Object.keys(tests).length !== 1) return 'must have exactly one of equals, contains, matches, schema and run.';
  try {
    return void new RegExp(tests.matches ?? '');
  } catch (error) {
    return `has a bad pattern: ${toErrorData(error).message}`;
  }
}

async function problemWith(
  output: unknown,
  { path = '', equals, contains, matches, schema, run }: Check,
): Promise<string | null> {
  const value = valueAtDots(output, path);
  const shown = value === undefined ? '' : textOrJson(value);
  if (run !== undefined) {
    const { exitCode, stdout, stderr } = await execArguments(['sh', '-c', run], {
      label: `check: ${run}`,
      stdin: shown,
      reject: false,
    });
    return exitCode === 0
      ? null
      : `It exited with code ${exitCode}. ${excerpt(`${stdout}\n${stderr}`.slice(-300), 300)}`.trim();
  }
  if (schema) {
    const checked = await validate(schema, value);
    return 'problems' in checked ? checked.problems.join('; ') : null;
  }
  const passes =
    contains !== undefined
      ? shown.includes(contains)
      : matches !== undefined
        ? new RegExp(matches).test(shown)
        : canonical(value ?? null) === canonical(equals);
  return passes ? null : `Got ${excerpt(shown, 200) || 'nothing'}`;
}
