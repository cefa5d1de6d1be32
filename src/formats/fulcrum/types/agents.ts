import { z } from 'zod';
import { closedObject } from '../../../core/schema/closed.ts';
import { asText } from '../../graph/expressions.ts';
import { text } from '../../graph/fields.ts';
import { expression, literal, outputOf } from '../../graph/templates.ts';
import { agentFor, briefing, TEXT } from '../briefing.ts';
import { firstOf, type Job, optionalText, own, type Part, RUN_ID, stepType } from '../step-type.ts';

const MAX_TEAM_SIZE = 5;
const AGENT = { model: text.optional(), adapter: text.optional() };

export const AGENT_TYPES = {
  prompt_user: stepType({
    config: { question: optionalText, prompt: optionalText, choices: z.array(z.string()).optional() },
    says: 'answer',
    expand: ({ question, prompt, choices }, { name, attempts: { timeout } }) => [
      { ask: firstOf(question, prompt) ?? name, choices, timeout, output: { prompted: true, answer: own() } },
    ],
  }),

  spawn_agent: stepType({
    config: { target_role: optionalText, role: optionalText, prompt: optionalText, task_id: optionalText, ...AGENT },
    verbatim: ['adapter'],
    says: 'summary',
    concludes: true,
    expand(config, job) {
      const role = firstOf(config.target_role, config.role) ?? 'software_engineer';
      const task = taskOf(config.task_id, job);
      const duty = firstOf(config.prompt) ?? `Your step: ${job.name}`;
      const ending = 'Answer with the result itself, in full: later steps see nothing else of your work.';
      return [
        ...task.parts,
        {
          agent: briefing(job, `Your role: ${role}.`, duty, task.text, ending),
          ...settingsOf(config, job),
          output: { run_id: RUN_ID, summary: own() },
        },
      ];
    },
  }),

  invoke_team: stepType({
    config: {
      template_id: optionalText,
      purpose: optionalText,
      goal: optionalText,
      task_id: optionalText,
      workflow: text.optional(),
      inputs: z.unknown().optional(),
      ...AGENT,
    },
    verbatim: ['adapter', 'workflow'],
    says: 'summary',
    concludes: true,
    expand(config, job) {
      const output = { instance_id: `${RUN_ID}/${literal(job.id)}`, summary: own() };
      if (config.workflow) return [{ call: config.workflow, with: config.inputs, output }];

      const task = taskOf(config.task_id, job);
      const settings = settingsOf(config, job);
      const team = config.template_id ? `the team "${config.template_id}"` : 'a team';
      const goal = `The team's goal: ${firstOf(config.purpose, config.goal) ?? job.name}`;
      const prompt = (duty: string, ...more: string[]) => briefing(job, duty, goal, task.text, ...more);
      const members = {
        type: 'array',
        minItems: 1,
        maxItems: MAX_TEAM_SIZE,
        items: closedObject({ role: TEXT, job: TEXT }),
      };
      return [
        ...task.parts,
        {
          id: `${job.id}:plan`,
          agent: prompt(`You lead ${team}. Split its goal into as few jobs as it needs, in order, each for one role.`),
          schema: closedObject({ members }),
          sandbox: 'readonly',
          ...settings,
        },
        {
          id: `${job.id}:member`,
          forEach: `${outputOf(`${job.id}:plan`)}.members`,
          // They share one workspace.
          concurrency: 1,
          agent: prompt(`Your role in ${team}: ${expression('item.role')}. Do only this: ${expression('item.job')}`),
          ...settings,
        },
        {
          agent: prompt(
            `You lead ${team}. Check its members' work, and report the result and what is left open.`,
            `The members report:\n${expression(outputOf(`${job.id}:member`))}`,
          ),
          sandbox: 'readonly',
          ...settings,
          output,
        },
      ];
    },
  }),

  evaluate_policy: stepType({
    config: {
      rule: z.unknown().optional(),
      subject: z.unknown().optional(),
      enforce: z.boolean().optional(),
      ...AGENT,
    },
    verbatim: ['adapter'],
    expand({ rule, subject, enforce, ...config }, job) {
      const judgement = {
        agent: briefing(
          job,
          'Decide whether the rule allows the subject, and say why. If you cannot tell, it does not.',
          `The rule: ${asText(rule ?? job.name)}`,
          `The subject: ${asText(subject ?? 'the results below')}`,
        ),
        schema: closedObject({ allowed: { type: 'boolean' }, reason: TEXT }),
        sandbox: 'readonly',
        ...settingsOf(config, job),
        output: { policy: own() },
      };
      if (!enforce) return [judgement];
      const verdict = outputOf(`${job.id}:verdict`);
      const reason = expression(`${verdict}.policy.reason`);
      return [
        { id: `${job.id}:verdict`, ...judgement },
        { id: `${job.id}:denied`, if: `!${verdict}.policy.allowed`, fail: `The policy forbids it: ${reason}` },
        { value: expression(verdict) },
      ];
    },
  }),
};

function settingsOf({ model, adapter }: { model?: string; adapter?: string }, job: Job) {
  return { using: agentFor(adapter, job), model, ...job.attempts };
}

/** A wait for an id ends at once, and fails if the board has no such entry. */
function taskOf(id: string | undefined, job: Job): { parts: Part[]; text?: string } {
  if (!id) return { parts: [] };
  const output = expression('pick(self.output, ["id", "title", "text", "priority"])');
  return {
    parts: [{ id: `${job.id}:task`, boardWait: { id }, output }],
    text: `The task:\n${expression(outputOf(`${job.id}:task`))}`,
  };
}
