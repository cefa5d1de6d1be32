import { z } from 'zod';
import { closedObject } from '../../../core/schema/closed.ts';
import { text } from '../../graph/fields.ts';
import { expression, outputOf } from '../../graph/templates.ts';
import { briefing, TEXT } from '../briefing.ts';
import { firstOf, optionalText, own, RUN_ID, stepType } from '../step-type.ts';

const MAX_ITEMS = 100;

export const WORK_TYPES = {
  create_task: creating('task'),
  create_issue: creating('issue'),
  create_epic: creating('epic'),

  escalate: stepType({
    config: {
      goal: optionalText,
      task_type: text.optional(),
      from_agent_id: text.optional(),
      handoff_inputs: z.unknown().optional(),
    },
    expand: (config, { name, material }) => [
      {
        boardWrite: {
          kind: 'handoff',
          scope: 'project',
          title: firstOf(config.goal) ?? name,
          text: material,
          value: config.handoff_inputs,
          type: config.task_type,
          author: config.from_agent_id,
          about: RUN_ID,
          assignee: 'chief_of_staff',
          priority: 'high',
        },
        output: { handoff_id: own('.id') },
      },
    ],
  }),

  review_artifact: stepType({
    config: { target_id: text, summary: optionalText },
    expand: ({ target_id: about, summary }, { name }) => [
      {
        boardWrite: { kind: 'review', scope: 'project', title: name, text: summary, about },
        output: { review_id: own('.id') },
      },
    ],
  }),

  wait_for_task: stepType({
    config: { task_id: text, status: text.optional() },
    expand: ({ task_id: id, status = 'done' }, { attempts: { timeout } }) => [
      { boardWait: { id, status }, timeout, output: { task_id: own('.id') } },
    ],
  }),

  wait_for_review: stepType({
    config: { target_id: text.optional(), owner_id: text.optional() },
    expand({ owner_id: owner, target_id: about = owner }, { attempts: { timeout }, report }) {
      if (about === undefined) report(['target_id'], '`target_id` is missing.');
      return [
        {
          boardWait: { kind: 'review', about, status: 'approved', latest: true },
          timeout,
          output: { target_id: about, review_id: own('.id') },
        },
      ];
    },
  }),

  read_project: stepType({
    config: {},
    expand: () => [
      {
        boardRead: { kind: ['epic', 'issue', 'task', 'constraint', 'decision'], scope: 'project' },
        output: {
          project: {
            name: expression('workflow.project'),
            entries: own('.map(entry, pick(entry, ["id", "kind", "title", "key", "value", "status", "priority"]))'),
          },
        },
      },
    ],
  }),
};

function creating(kind: 'task' | 'issue' | 'epic') {
  return stepType({
    config: {
      title: optionalText,
      description: optionalText,
      priority: text.optional(),
      multi: z.boolean().optional(),
    },
    expand({ title, description, priority, multi }, job) {
      const entry = { kind, scope: 'project', priority };
      const output = { [`${kind}_id`]: own('.id'), display_id: own('.id') };
      if (!multi)
        return [
          { boardWrite: { ...entry, title: firstOf(title) ?? job.name, text: description ?? job.material }, output },
        ];

      const duty = `List the ${kind}s that the work below calls for. Describe each so that it can be done without the rest.`;
      const items = { type: 'array', maxItems: MAX_ITEMS, items: closedObject({ title: TEXT, description: TEXT }) };
      return [
        {
          id: `${job.id}:list`,
          agent: briefing(job, duty, title, description),
          schema: closedObject({ items }),
          sandbox: 'readonly',
          ...job.attempts,
        },
        {
          forEach: `${outputOf(`${job.id}:list`)}.items`,
          boardWrite: { ...entry, title: expression('item.title'), text: expression('item.description') },
          output,
        },
      ];
    },
  });
}
