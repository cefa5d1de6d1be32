import { z } from 'zod';
import { CairnError } from '../../../core/errors.ts';
import type { Finding, Verdict } from '../../../core/findings.ts';
import { isRecord } from '../../../core/json.ts';
import { expect } from '../../../engine/options.ts';
import * as patterns from '../../../patterns/index.ts';
import { AGGREGATES } from '../../../patterns/scores.ts';
import { SHELL } from '../../../process/shell.ts';
import { execArguments } from '../../../steps/exec.ts';
import { asText } from '../expressions.ts';
import { answerSchema, count, text } from '../fields.ts';
import { kind } from '../kind.ts';
import { hasExpression } from '../templates.ts';
import { AGENT_SETTINGS } from './agent.ts';
import { optionsOf, prepareTeam } from './members.ts';
import { ROLE, SPEAKER, TRUST } from './roles.ts';

const { cwd: _cwd, mcp: _mcp, ...SETTINGS } = AGENT_SETTINGS;
const TEAM = { ...SETTINGS, requiresEvidence: TRUST.requiresEvidence };

const list = z.union([text, z.array(z.unknown())]);
const member = z.union([text, z.strictObject({ name: text, lens: text, ...SPEAKER, ...ROLE }).partial()]);
const members = z.union([count, z.array(member).min(1)]);
const one = (who: string) => member.optional().describe(`${who}: an agent, or { name, lens, using, model, role }.`);
const many = (who: string) =>
  members.optional().describe(`How many ${who}, or a list of agents or of { name, lens, using, model, role }.`);
const rounds = (usual: number) => count.optional().describe(`How many rounds at most (default ${usual}).`);
const quorum = count.optional().describe('Below this many, the result is undecided (default: a majority).');
const context = z.unknown().optional().describe('What all should know besides.');

const criterion = z.union([
  z.string(),
  z.strictObject({ description: z.string(), weight: z.number().positive() }).partial(),
]);
const PANEL = {
  criteria: z
    .union([z.array(text).min(1), z.record(z.string(), criterion)])
    .optional()
    .describe('Names, or a map of names to a description or { description, weight }.'),
  aggregate: z.enum(AGGREGATES).optional().describe("How the judges' totals are joined (default: median)."),
  threshold: z.number().min(0).max(10).optional().describe('The score, of 10, from which work passes.'),
  quorum,
};

const common = { verbatim: ['schema', 'sandbox', 'role'], prepare: prepareTeam };

/** Each calls the function of its name in `cairnflow/patterns`, and has that function's result as its output. */
export const PATTERN_KINDS = {
  findings: kind({
    fields: {
      findings: text.describe('A prompt whose answer is findings, with their evidence checked.'),
      ...TEAM,
      ...ROLE,
    },
    ...common,
    async run({ findings: prompt, role, ...rest }, told) {
      const { findings } = role ? patterns.role(role as never) : patterns;
      return { output: await findings(asText(prompt), optionsOf(rest, told)) };
    },
  }),
  mergeFindings: kind({
    fields: {
      mergeFindings: list.describe('Answers of `findings`, or lists of findings. The output is one ranked list.'),
    },
    async run({ mergeFindings: given }) {
      const sources = [given].flat(2) as Finding[];
      const isKnown = (source: unknown) =>
        source === null || (isRecord(source) && ('findings' in source || 'claimedBy' in source));
      expect(sources.every(isKnown), 'mergeFindings', 'a list of what `findings` steps gave', given);
      return { output: patterns.rankFindings(patterns.mergeFindings(sources)) };
    },
  }),
  refute: kind({
    fields: {
      refute: list.describe('Claims or findings for voters to try to disprove.'),
      voters: many('voters'),
      quorum,
      context,
      ...TEAM,
    },
    ...common,
    gives: ['findings'],
    async run({ refute: claims, ...rest }, told) {
      const verdicts = await patterns.refute(Object(claims).findings ?? claims, optionsOf(rest, told));
      const onFindings = verdicts.filter(({ claim }) => Object(claim).claimedBy) as Verdict<Finding>[];
      return { output: verdicts, more: { findings: patterns.rankFindings(patterns.classifyFindings(onFindings)) } };
    },
  }),
  mapReduce: kind({
    fields: {
      mapReduce: list.describe('The items to work on apart.'),
      map: text.describe('What an agent does with each.'),
      reduce: text.describe('How an agent joins the results.'),
      context,
      mapper: one('Who maps'),
      reducer: one('Who reduces'),
      maxLength: count.optional().describe('How many characters of results one reduction takes (default 100,000).'),
      schema: answerSchema,
      quorum,
      ...TEAM,
    },
    ...common,
    run: async ({ mapReduce: items, ...rest }, told) => ({
      output: await patterns.mapReduce(items as unknown[], optionsOf(rest, told)),
    }),
  }),
  debate: kind({
    fields: {
      debate: text.describe('A question for sides to argue.'),
      sides: many('sides'),
      chair: one('Who answers'),
      rounds: rounds(2),
      schema: answerSchema,
      context,
      quorum,
      ...TEAM,
    },
    ...common,
    run: async ({ debate: question, ...rest }, told) => ({
      output: await patterns.debate(asText(question), optionsOf(rest, told)),
    }),
  }),
  judgePanel: kind({
    fields: {
      judgePanel: z.unknown().describe('A value or a change for judges to score.'),
      task: text.optional().describe('What it was meant to do.'),
      judges: many('judges'),
      ...PANEL,
      ...TEAM,
    },
    ...common,
    run: async ({ judgePanel: subject, ...rest }, told) => ({
      output: await patterns.judgePanel(subject, optionsOf(rest, told)),
    }),
  }),
  bestOf: kind({
    fields: {
      bestOf: text.describe('A task for several candidates. The step fails if none is selected.'),
      candidates: many('candidates'),
      edits: z.boolean().optional().describe('Each works in a worktree, and the step gives a `change` for `land`.'),
      test: text.optional().describe('Shell text, with no expressions, that a candidate must pass.'),
      judges: z
        .union([members, z.literal('person')])
        .optional()
        .describe('How many judges, a list of them, or `person`.'),
      schema: answerSchema,
      ...PANEL,
      ...TEAM,
    },
    ...common,
    gives: ['change'],
    prepare(step, preparation) {
      if (hasExpression(step.test)) preparation.report(['test'], 'An expression inside shell text would run as code.');
      return prepareTeam(step, preparation);
    },
    async run({ bestOf: task, test, ...rest }, told) {
      const check = (value: unknown) =>
        execArguments([...SHELL, test!], { label: `${told.label}: test`, stdin: asText(value) });
      const best = await patterns.bestOf(asText(task), optionsOf({ ...rest, ...(test && { check }) }, told));
      if (best.winner === null)
        throw new CairnError('UNDECIDED', `No candidate was selected. ${best.reason}`, {
          hint: '`cairn candidate list last` shows them.',
        });
      return { output: best, more: { change: best.change } };
    },
  }),
  refine: kind({
    fields: {
      refine: text.describe('A task to draft and review until it is accepted.'),
      author: one('Who drafts'),
      critic: one('Who reviews'),
      criteria: text.optional().describe('What the critic holds it to.'),
      rounds: rounds(3),
      schema: answerSchema,
      ...TEAM,
    },
    ...common,
    run: async ({ refine: task, ...rest }, told) => ({
      output: await patterns.refine(asText(task), optionsOf(rest, told)),
    }),
  }),
  untilDry: kind({
    fields: {
      untilDry: text.describe('A prompt for findings, asked until nothing new turns up.'),
      rounds: rounds(5),
      dryRounds: count.optional().describe('How many in a row must bring nothing new (default 1).'),
      ...TEAM,
    },
    ...common,
    run: async ({ untilDry: prompt, ...rest }, told) => ({
      output: await patterns.untilDry(asText(prompt), optionsOf(rest, told)),
    }),
  }),
};
