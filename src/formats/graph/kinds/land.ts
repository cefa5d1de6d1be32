import { z } from 'zod';
import { landAs, type LandOptions } from '../../../steps/land/index.ts';
import type { Change } from '../../../steps/worktree/index.ts';
import { asText } from '../expressions.ts';
import { someFailed } from '../failures.ts';
import { count, text } from '../fields.ts';
import { kind } from '../kind.ts';
import { expression, hasExpression } from '../templates.ts';
import { AGENT_SETTINGS } from './agent.ts';

const { using, model, effort, system, timeout, sandbox } = AGENT_SETTINGS;
const REPAIR_DEFAULTS = ['using', 'model', 'effort', 'system'];

export const land = kind({
  fields: {
    land: text.describe('The id of a step with `isolation`, or an expression that gives a change or a list of them.'),
    into: text.optional().describe('The branch (default: the one that was checked out).'),
    message: text.optional().describe("The commit message (default: the change's name)."),
    repair: z
      .union([
        z.boolean(),
        z.strictObject({ rounds: count.optional(), using, model, effort, system, timeout, sandbox }),
      ])
      .optional()
      .describe('Sends a conflict or a failed check to an agent.'),
    batch: z.boolean().optional().describe('Checks changes that are ready together as one.'),
  },
  nests: true,
  checksFirst: true,
  prepare({ land: subject, repair }, { control: { check, confirm }, graph, report }) {
    if (check === undefined || (typeof check === 'string' && check !== 'unverified')) {
      report(
        check === undefined ? ['land'] : ['check'],
        'Give it a check such as `check: { run: npm test }`, or ask for none by name with `check: unverified`.',
      );
    }
    if (confirm && confirm !== true) report(['confirm'], 'Here it is true or false: the diff and the check are shown.');
    const defaults = Object.entries(graph.defaults ?? {}).filter(([name]) => REPAIR_DEFAULTS.includes(name));
    return {
      land: hasExpression(subject) ? subject : expression(`steps[${JSON.stringify(subject)}].change`),
      repair: repair && { ...Object.fromEntries(defaults), ...(repair === true ? {} : repair) },
    };
  },
  async run({ land: subject, message, ...rest }, { label, aliases = [], check, confirms }) {
    const options: LandOptions = {
      ...rest,
      message: message === undefined ? undefined : asText(message),
      check: check ?? 'unverified',
      approve: confirms,
    };
    // A step that was skipped, or whose failure became null, has no change.
    const landOne = async (change: unknown) =>
      change === null ? null : landAs([label, ...aliases], change as Change, options);
    if (!Array.isArray(subject)) return { output: await landOne(subject) };

    const results = await Promise.allSettled(subject.map(landOne));
    const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason] : []));
    if (errors.length > 0) throw someFailed(`${errors.length} of ${subject.length} changes did not land.`, errors);
    return { output: results.map((result) => Object(result).value) };
  },
});
