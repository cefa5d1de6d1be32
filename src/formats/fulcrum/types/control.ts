import { z } from 'zod';
import { jsonSchema, text } from '../../graph/fields.ts';
import { MAX_ROUNDS } from '../../graph/schema.ts';
import { expression, hasExpression, outputOf } from '../../graph/templates.ts';
import { type Job, own, stepType } from '../step-type.ts';

const ids = z.union([text, z.array(text)]).optional();
const COMPARISON = { output_key: text.optional(), expected: z.unknown().optional() };
const IS_EXPECTED = 'json(self.output.value) == json(self.output.expected)';

export const CONTROL_TYPES = {
  branch: stepType({
    config: { ...COMPARISON, else: ids },
    verbatim: ['output_key', 'else'],
    expand({ output_key: key, expected = null, else: otherwise = [] }, job) {
      for (const id of [otherwise].flat()) {
        if (job.definition.steps.find((step) => step.step_id === id)?.depends_on?.includes(job.id)) continue;
        job.report(['else'], `"${id}" must be a step that depends on "${job.id}".`);
      }
      if (key === undefined) return [{ value: { passed: true } }];
      const value = valueAt(key, 'output_key', job, { lenient: true });
      return [{ value: { value, expected }, output: { passed: expression(IS_EXPECTED), value: own('.value') } }];
    },
  }),

  loop: stepType({
    config: { iterations: z.int().min(1).max(MAX_ROUNDS).optional(), body: ids, ...COMPARISON },
    verbatim: ['output_key', 'body'],
    expand({ iterations = 1, body, output_key: key, expected = null }, job) {
      const start = `${job.id}:start`;
      for (const id of [body ?? job.dependencies].flat()) {
        if (job.placeholders.has(id)) job.precede(id, start);
        else job.report(['body'], job.placeholders.explain(id));
      }
      if (job.dependencies.length === 0) job.precede(job.id, start);
      const compared = key && { value: valueAt(key, 'output_key', job, { lenient: true }), expected };
      return [
        { id: start, needs: [], value: null },
        {
          value: { iterations: expression('attempt'), ...compared },
          until: `attempt >= ${iterations}${compared ? ` || ${IS_EXPECTED}` : ''}`,
          maxRounds: 1,
          // `until` is the bound. This one counts the rounds of any loop around it too.
          onFailure: { goto: start, maxRounds: MAX_ROUNDS, only: ['LOOP_LIMIT'] },
        },
      ];
    },
  }),

  gate: stepType({
    config: { open: z.unknown().optional() },
    expand({ open }, { id, name, material, attempts: { timeout } }) {
      const approval = { approve: material ? `${name}\n\n${material}` : name, timeout };
      if (open === false) return [{ ...approval, output: { open: true, approval: own() } }];
      if (!hasExpression(open)) return [{ value: { open: true } }];
      return [
        { id: `${id}:open`, value: open },
        { id: `${id}:approval`, if: `text(${outputOf(`${id}:open`)}).trim() == "false"`, ...approval, aliases: [id] },
        { value: { open: true } },
      ];
    },
  }),

  parallel: stepType({ config: {}, joins: true, expand: () => [{ value: { parallel: true } }] }),
  complete: stepType({ config: {}, joins: true, expand: () => [{ value: { complete: true } }] }),
  halt: stepType({ config: {}, expand: () => [{ halt: { halt: true } }] }),

  validate_schema: stepType({
    config: { schema: jsonSchema.optional(), data_key: text.optional(), data: z.unknown().optional() },
    verbatim: ['schema', 'data_key'],
    expand({ schema, data_key: key, data = null }, job) {
      if (schema) return [{ validate: key ? valueAt(key, 'data_key', job) : data, schema, output: { valid: true } }];
      job.report([], 'With no `schema`, this step checks nothing.', { severity: 'warning' });
      return [{ value: { valid: null } }];
    },
  }),
};

function valueAt(path: string, field: string, { placeholders, report }: Job, options?: { lenient: boolean }): string {
  const source = placeholders.source(path, options);
  if (!source) report([field], placeholders.explain(path));
  return expression(source ?? 'null');
}
