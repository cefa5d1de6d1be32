import { badUsage, CairnError } from '../../core/errors.ts';
import { canonical, digest } from '../../core/key.ts';
import type { Project } from '../../core/project.ts';
import { readCases } from '../../evals/cases.ts';
import { differences } from '../../evals/differences.ts';
import { replay } from '../../evals/replay.ts';
import {
  type EvalResult,
  findSuite,
  listSuites,
  savedResult,
  saveResult,
  snapshotFile,
  type Suite,
} from '../../evals/results.ts';
import { readSnapshot, takeSnapshot } from '../../evals/snapshot.ts';
import { findWorkflow } from '../../formats/catalog.ts';
import { openWorkflow } from '../../formats/load.ts';
import { packageNameOf } from '../../formats/package/names.ts';
import { findSkill, hashFolder } from '../../steps/agent/skills.ts';
import { replaceFile } from '../../workspace/replace-file.ts';
import type { Context, Store } from '../context.ts';
import { findRun, observe } from '../find.ts';
import { inProject } from '../launch.ts';
import { runVariants, type Trial } from './trials.ts';

export async function saveSnapshot(
  input: { run: string; id: string; workflow?: string; overwrite?: boolean },
  store: Store,
) {
  const found = await findRun(store, input.run);
  const history = observe(found);
  const { id } = found.run;
  const file = snapshotFile(store.root, input.id);
  const workflow = input.workflow
    ? inProject(store.root, findWorkflow(input.workflow, await store.project()))
    : (packageNameOf(history.options.file ?? '') ?? history.options.file);
  const taken = listSuites(store.root).find((suite) => suite.id === input.id);
  if (!['succeeded', 'partial', 'failed'].includes(history.status))
    throw badUsage(
      `Run ${id} is ${history.status}, and a snapshot needs one that has come to its end.`,
      `See \`cairn status ${id}\`.`,
    );
  if (workflow === undefined)
    throw new CairnError('NO_SOURCE', `Run ${id} was started by a program.`, {
      hint: 'Name the file that exports its workflow with `--workflow FILE`.',
    });
  if (taken && !(input.overwrite && taken.file === file)) {
    throw new CairnError('FILE_EXISTS', `${taken.file} exists, and was left as it is.`, {
      hint: 'Choose another id, or replace a snapshot with `--overwrite`.',
    });
  }
  replaceFile(file, takeSnapshot(found.journal, found.run, history, workflow));
  return { suite: input.id, file, status: history.status, simulated: history.simulated };
}

export async function replaySuite(id: string, store: Store): Promise<EvalResult> {
  const project = await store.project();
  const suite = findSuite(project.root, id);
  if (suite.kind !== 'snapshot')
    throw badUsage(
      `${id} is a suite of cases, with no answers to replay.`,
      `Run it live with \`cairn eval score ${id}\`.`,
    );
  const snapshot = readSnapshot(suite.file, project.root);
  const { loaded, hash } = await openSubject(snapshot, project);
  const current = { ...snapshot, workflow: inProject(project.root, loaded.file) };
  const found = differences(snapshot, await replay(current, loaded, project));
  // Each step counts once, and so does the way that the run ends.
  const points = snapshot.steps.length + found.filter(({ what }) => what === 'added').length + 1;
  const lost =
    found.filter(({ label }) => label !== null).length +
    Number(found.some(({ label, what }) => label === null || what === 'not reached'));
  return save(store, project, suite, {
    workflow: snapshot.workflow,
    hash,
    score: 1 - lost / points,
    passed: found.length === 0,
    differences: found,
    variants: [],
  });
}

export async function scoreSuite(
  { suite: id, ...trial }: Trial & { suite: string },
  context: Context,
): Promise<EvalResult> {
  const project = await context.store.project();
  const suite = findSuite(project.root, id);
  if (suite.kind === 'snapshot') return replaySuite(id, context.store);
  const cases = await readCases(suite.file);
  const { hash } = await openSubject(cases, project);
  const fresh = await runVariants(id, cases, () => openSubject(cases, project), trial, context);

  // Agents that were tried earlier on this very workflow stay in the comparison.
  const earlier = savedResult(project, id);
  const isRetried = (old: EvalResult['variants'][number]) =>
    old.simulated || fresh.some(({ agent, model }) => agent === old.agent && model === old.model);
  const isRehearsal = fresh.some(({ simulated }) => simulated);
  const variants = [
    ...(earlier?.hash === hash && !isRehearsal ? earlier.variants.filter((old) => !isRetried(old)) : []),
    ...fresh,
  ];
  const score = Math.min(...fresh.map((variant) => variant.score));
  const result = {
    workflow: cases.workflow,
    hash,
    score,
    passed: score >= cases.threshold && !isRehearsal,
    differences: [],
    variants,
  };
  return isRehearsal && earlier ? stamped(suite, result) : save(context.store, project, suite, result);
}

/** A replay is free, so it is always made anew. Cases are never run unasked. */
export async function latestResult(id: string, store: Store): Promise<EvalResult> {
  if (findSuite(store.root, id).kind === 'snapshot') return replaySuite(id, store);
  const [result] = await savedResults(id, store);
  return (
    result ?? {
      suite: id,
      kind: 'cases',
      workflow: '',
      hash: '',
      stale: true,
      at: '',
      score: 0,
      passed: false,
      differences: [],
      variants: [],
    }
  );
}

export async function savedResults(id: string | undefined, store: Store): Promise<EvalResult[]> {
  const project = await store.project();
  const results: EvalResult[] = [];
  for (const suite of id === undefined ? listSuites(project.root) : [findSuite(project.root, id)]) {
    const result = savedResult(project, suite.id);
    if (!result) continue;
    const content = suite.kind === 'snapshot' ? readSnapshot(suite.file, project.root) : await readCases(suite.file);
    results.push({ ...result, stale: (await openSubject(content, project)).hash !== result.hash });
  }
  return results;
}

async function openSubject(content: { workflow: string }, project: Project) {
  const loaded = await openWorkflow(content.workflow, { ...project, cwd: project.root });
  // A skill is as much a part of a prompt as the text in the source.
  const skills = (loaded.calls ?? []).flatMap(({ place, options }) =>
    ((options.skills ?? []) as string[]).map((name) => hashFolder(findSkill(project, [place, loaded.file], name))),
  );
  const version = digest(canonical([loaded.source.hash, skills]));
  return { loaded, version, hash: digest(canonical([version, content])) };
}

type Outcome = Omit<EvalResult, 'suite' | 'kind' | 'stale' | 'at'>;

function stamped({ id, kind }: Suite, outcome: Outcome): EvalResult {
  return { suite: id, kind, stale: false, at: new Date().toISOString(), ...outcome };
}

async function save(store: Store, project: Project, suite: Suite, outcome: Outcome): Promise<EvalResult> {
  // Opening the journal makes the state folder, private and ignored by git.
  await store.journal();
  return saveResult(project, stamped(suite, outcome));
}
