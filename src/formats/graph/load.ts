import { basename, dirname, parse } from 'node:path';
import { CairnError } from '../../core/errors.ts';
import type { LoadedWorkflow, Workflow } from '../../core/workflow.ts';
import { Branch } from '../../engine/branch.ts';
import type { Pass } from '../../engine/pass.ts';
import { isSimulated } from '../../steps/simulation.ts';
import type { SourceFiles } from '../source-files.ts';
import type { LoadContext } from './model.ts';
import { preflightSteps } from './plan.ts';
import { formatProblem, invalidWorkflow } from './problems.ts';
import { type ReadGraph, readGraph } from './read.ts';
import { Scheduler } from './scheduler.ts';

type Loaded = Omit<LoadedWorkflow, 'source'>;
type LoadChild = (file: string) => Promise<Loaded>;

const MAX_WARNINGS_SHOWN = 10;

/** The graphs of each source, by file, since they may call each other in a circle. */
const graphsOf = new WeakMap<SourceFiles, Map<string, Workflow>>();

export async function loadGraph(context: LoadContext, loadChild: LoadChild): Promise<Loaded> {
  const workflow = graphsOf.get(context.files)?.get(context.file);
  return workflow ? { workflow } : toWorkflow(await readGraph(context), context, loadChild);
}

/** The workflows that it calls are loaded now, as part of its source, so that nothing is read between two steps. */
export async function toWorkflow(
  { problems, sound }: ReadGraph,
  { file, files }: LoadContext,
  loadChild: LoadChild,
): Promise<Loaded> {
  if (!sound) throw invalidWorkflow(file, problems);
  const { plan, locate, childFiles } = sound;
  const { name = parse(file).name, version, description } = plan.graph;
  const children = new Map<string, Workflow>();
  const phases = [...new Set(plan.nodes.flatMap(({ control }) => control.phase ?? []))];
  const workflow: Workflow = {
    meta: {
      name,
      version: version?.toString(),
      description,
      input: plan.inputs.schema,
      phases: phases.length > 0 ? phases : undefined,
    },
    run(input) {
      const branch = Branch.current('A graph');
      const { pass } = branch;
      const warn = (text: string) => pass.history.reason !== 'continue' && pass.notice(text);
      for (const problem of problems.slice(0, MAX_WARNINGS_SHOWN)) warn(formatProblem(problem));
      refuseUnset(plan.graph.requiredEnv ?? [], pass);
      preflightSteps(plan, pass);
      const constants = {
        inputs: plan.inputs.read(input, warn),
        env: { ...pass.project.env },
        workflow: {
          name,
          dir: dirname(file),
          run: pass.run.id,
          project: basename(pass.project.root),
          simulated: isSimulated(),
        },
      };
      return new Scheduler({ plan, children, constants, placeOf: locate }, branch).run().then(({ output }) => output);
    },
  };
  graphsOf.set(files, (graphsOf.get(files) ?? new Map()).set(file, workflow));

  const calls = [...plan.calls];
  for (const [reference, childFile] of childFiles) {
    const child = await loadChild(childFile);
    if (child.takesArguments) {
      throw new CairnError('LOAD_FAILED', `${childFile} is a plain script, which cannot be called.`, {
        place: locate(plan.children.get(reference)!),
        hint: 'Write it as `export default workflow(...)`.',
      });
    }
    children.set(reference, child.workflow);
    calls.push(...(child.calls ?? []).map((call) => ({ ...call, certain: false })));
  }
  return { workflow, calls };
}

function refuseUnset(required: string[], { history, project }: Pass): void {
  const unset = required.filter((name) => !project.env[name]?.trim());
  if (unset.length === 0 || history.options.mock) return;
  throw new CairnError(
    'MISSING_VARIABLE',
    `The workflow requires ${unset.join(', ')}, and the environment lacks that.`,
    {
      hint: `Set it with \`export ${unset[0]}=...\`, and resume the run.`,
    },
  );
}
