import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { badUsage } from '../../core/errors.ts';
import { digest } from '../../core/key.ts';
import { fromJsonText } from '../../core/result.ts';
import { paragraphs } from '../../core/text.ts';
import { loadWorkflow } from '../../formats/load.ts';
import { SourceFiles } from '../../formats/source-files.ts';
import { toYaml } from '../../formats/yaml.ts';
import { DATA_RULE, fence } from '../../patterns/fence.ts';
import type { Context } from '../context.ts';
import { findRun, findStep, observe } from '../find.ts';
import type { InputOf } from '../operation.ts';
import { checkRunId, drive, givenOptions, newRunId, type OPTION_FIELDS } from '../running.ts';
import { type Input, type Request, toGraph } from './graphs.ts';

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
