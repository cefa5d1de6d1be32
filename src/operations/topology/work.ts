import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { badUsage } from '../../core/errors.ts';
import { digest } from '../../core/key.ts';
import { fromJsonText } from '../../core/result.ts';
import { paragraphs } from '../../core/text.ts';
import type { Graph } from '../../formats/graph/model.ts';
import { loadWorkflow } from '../../formats/load.ts';
import { SourceFiles } from '../../formats/source-files.ts';
import { toYaml } from '../../formats/yaml.ts';
import { DATA_RULE, fence } from '../../patterns/fence.ts';
import type { Context } from '../context.ts';
import { findRun, findStep, observe } from '../find.ts';
import type { InputOf } from '../operation.ts';
import { checkRunId, drive, givenOptions, newRunId, type OPTION_FIELDS } from '../running.ts';
import { type TASK_FIELDS, TOPOLOGIES } from './index.ts';

type Request = InputOf<typeof TASK_FIELDS, 'name'>;

/** `material` is the result of an earlier step. */
interface Input {
  task: string;
  material?: unknown;
  items?: unknown[];
}

const MAX_COUNT = 100;
const OWN_FIELDS = { 'map-reduce': ['item'], debate: ['using', 'rounds'], 'judge-panel': ['using', 'criterion'] };
const TASK = '${{ inputs.task }}';
const MATERIAL = '${{ inputs.material }}';

export function show(request: Request) {
  const { graph, calls } = toGraph(request, { task: '' });
  return { name: request.name, description: graph.description!, calls, graph, yaml: toYaml(graph) };
}

export async function validate(request: Request, context: Context) {
  const { calls } = await plan(request, context, request.task !== undefined || request.step !== undefined);
  return { name: request.name, valid: true, calls };
}

export async function apply(
  given: Request & InputOf<typeof OPTION_FIELDS> & { id?: string; detach?: boolean },
  context: Context,
) {
  const { name, task, members, using, rounds, criterion, item, run, step, id = newRunId(), detach, ...options } = given;
  checkRunId(id);
  const { file, text, input } = await plan(
    { name, task, members, using, rounds, criterion, item, run, step },
    context,
    true,
  );
  // As a file beside the journal, it resumes like any other workflow.
  await context.store.journal();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return drive({ id, workflow: file, input, options: givenOptions(options, context) }, detach, context);
}

async function plan(request: Request, context: Context, needsTask: boolean) {
  const input = needsTask ? await inputOf(request, context) : { task: '', items: request.item };
  const { graph, calls } = toGraph(request, input);
  const text = toYaml(graph);
  const project = await context.store.project();
  const file = join(project.stateDir, 'topologies', `${request.name}-${digest(text).slice(0, 8)}.yaml`);
  const stored = { [new SourceFiles(project.root).nameOf(file)]: text };
  await loadWorkflow(file, new SourceFiles(project.root, stored), project);
  return { file, text, input, calls };
}

async function inputOf(
  { name, task, item: items, run: reference, step: named }: Request,
  { store }: Context,
): Promise<Input> {
  if (named === undefined) {
    if (reference !== undefined) throw badUsage('--run needs --step.', `\`cairn steps ${reference}\` lists its steps.`);
    if (!task?.trim())
      throw badUsage(
        'There is nothing to work on.',
        `Give a task, as in \`cairn topology apply ${name} "TEXT"\`, or --step.`,
      );
    return { task, items };
  }
  const found = await findRun(store, reference ?? 'last');
  const { journal, run } = found;
  const { key, info, requestSeq, result } = findStep(run, observe(found), named);
  const material = result && !result.error ? (fromJsonText(journal.value(result.seq)) ?? null) : null;
  if (material === null)
    throw badUsage(`The step "${info.label}" has no result.`, `See \`cairn show ${run.id} ${key}\`.`);
  const { prompt = info.label } = Object(requestSeq && fromJsonText(journal.value(requestSeq)));
  const list = [material, Object(material).findings, Object(material).stdout?.split?.('\n')].find(Array.isArray);
  const usual = {
    'map-reduce': `Check and improve this result of the task: ${prompt}`,
    debate: `Is the background a right answer to this task? ${prompt}`,
    'judge-panel': prompt,
  };
  const wanted = task ?? usual[name];
  if (name !== 'map-reduce') return { task: wanted, material };
  if (list && !items) return { task: wanted, items: list };
  return { task: paragraphs(wanted, fence('The result', material), DATA_RULE), items };
}

function toGraph(request: Request, input: Input): { graph: Graph; calls: number } {
  const { name, using, rounds = 2, criterion: criteria } = request;
  const members = using?.length ?? request.members ?? { 'map-reduce': 4, debate: 2, 'judge-panel': 3 }[name];
  checkShape(request, members);
  const { material, items } = input;
  const inputs = {
    task: 'string' as const,
    ...(material !== undefined && { material: {} }),
    ...(items && { items: 'array' as const }),
  };
  const head = { name, description: TOPOLOGIES[name], inputs };
  const team = using ?? members;

  if (name === 'debate') {
    const step = {
      id: 'debate',
      debate: TASK,
      sides: team,
      rounds,
      ...(material !== undefined && { context: MATERIAL }),
    };
    return {
      graph: { ...head, steps: [step], outputs: '${{ steps.debate.output.value }}' },
      calls: members * rounds + 1,
    };
  }
  if (name === 'judge-panel') {
    const subject = material === undefined ? { judgePanel: TASK } : { judgePanel: MATERIAL, task: TASK };
    return { graph: { ...head, steps: [{ id: 'panel', ...subject, judges: team, criteria }] }, calls: members };
  }
  const split = {
    id: 'split',
    agent: `Split this task into at most ${members} parts that can be done apart and together cover it. Describe each so that someone who sees only it and the task can do it. Do none of them.\n\n${TASK}`,
    sandbox: 'readonly',
    schema: { type: 'array', minItems: 1, maxItems: members, items: { type: 'string' } },
  };
  const work = {
    id: 'work',
    mapReduce: items ? '${{ inputs.items }}' : '${{ steps.split.output }}',
    map: `Others do the rest of this task, and you only the part of it that is the item below.\n\n${TASK}`,
    reduce: `Join these results into one answer to the task. Keep their sources, and say where they disagree.\n\n${TASK}`,
  };
  return {
    graph: { ...head, steps: items ? [work] : [split, work], outputs: '${{ steps.work.output.value }}' },
    calls: items ? items.length + 1 : members + 2,
  };
}

function checkShape(request: Request, members: number): void {
  const { name, using, rounds = 1 } = request;
  const stray = Object.values(OWN_FIELDS)
    .flat()
    .find((field) => Object(request)[field] !== undefined && !OWN_FIELDS[name].includes(field));
  if (stray)
    throw badUsage(
      `${name} takes no --${stray}.`,
      `It takes --members, ${OWN_FIELDS[name].map((field) => `--${field}`).join(', ')}.`,
    );
  if (using && (using.length < 2 || using.length !== (request.members ?? using.length)))
    throw badUsage(
      '--using names the agent of each member, and there are at least two.',
      'For one agent for all, give --agent.',
    );
  if (Math.max(members, rounds) > MAX_COUNT)
    throw badUsage(`There can be ${MAX_COUNT} members and ${MAX_COUNT} rounds at most.`, 'Give fewer.');
}
