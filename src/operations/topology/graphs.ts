import { badUsage } from '../../core/errors.ts';
import type { Graph } from '../../formats/graph/model.ts';
import type { InputOf } from '../operation.ts';
import { type TASK_FIELDS, TOPOLOGIES } from './index.ts';

export type Request = InputOf<typeof TASK_FIELDS, 'name'>;

/** `material` is the result of an earlier step. */
export interface Input {
  task: string;
  material?: unknown;
  items?: unknown[];
}

const MAX_COUNT = 100;

const OWN_FIELDS = { 'map-reduce': ['item'], debate: ['using', 'rounds'], 'judge-panel': ['using', 'criterion'] };

const TASK = '${{ inputs.task }}';

const MATERIAL = '${{ inputs.material }}';

/** A topology as an ordinary graph, with about how many agent calls it makes. */
export function toGraph(request: Request, input: Input): { graph: Graph; calls: number } {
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
