import { join } from 'node:path';
import { z } from 'zod';
import { CairnError, toErrorData } from '../../core/errors.ts';
import { onDemand } from '../../core/library.ts';
import { checkSchema } from '../../core/schema/check-schema.ts';
import { didYouMean } from '../../core/suggest.ts';
import { readText } from '../../workspace/text-file.ts';
import { contractsIn } from '../agent/skills.ts';

const yaml = onDemand<typeof import('js-yaml')>('js-yaml');

const MAX_BYTES = 2 ** 20;

const text = z.string().regex(/\S/, 'It may not be blank');
const word = z.string().toLowerCase();
const names = z.array(text).optional();
const jsonSchema = z.record(z.string(), z.unknown()).superRefine((schema, context) => {
  try {
    checkSchema(schema);
  } catch (error) {
    context.addIssue(toErrorData(error).message);
  }
});

export const upstreamSchema = z.strictObject({ repo: text, ref: text, path: text }).partial();

const contractSchema = z
  .strictObject({
    upstream: upstreamSchema,
    input: jsonSchema,
    output: jsonSchema,
    effect: word.pipe(z.enum(['read', 'write', 'external'])),
    completion: z.strictObject({ run: text, review: text }).partial(),
    recovery: word.pipe(z.enum(['stop', 'retry', 'repair', 'reconcile'])),
    needs: z.strictObject({ commands: names, env: names, mcp: names, network: z.boolean().optional() }),
  })
  .partial()
  .refine(({ effect, recovery = 'reconcile' }) => effect !== 'external' || recovery === 'reconcile', {
    path: ['recovery'],
    error: 'An external effect is never repeated unasked, so it can only be reconcile',
  })
  .refine(({ recovery, completion }) => recovery !== 'repair' || completion?.run || completion?.review, {
    path: ['recovery'],
    error: 'To repair, it needs a `completion` that says what is wrong',
  });

export type Contract = z.output<typeof contractSchema>;

/** A skill that has none promises nothing, and gets an empty one. */
export function readContract(dir: string): Contract {
  const [name, another] = contractsIn(dir);
  if (name === undefined) return {};
  const file = join(dir, name);
  if (another) throw invalid(`The skill has a second contract, ${another}.`, file);
  const checked = contractSchema.safeParse(parse(file));
  if (checked.success) return checked.data;
  const problems = checked.error.issues.map((issue) => {
    const known = issue.path.length === 0 ? Object.keys(contractSchema.shape) : [];
    const advice = issue.code === 'unrecognized_keys' ? didYouMean(issue.keys[0]!, known) : '';
    return `${issue.path.join('.') || 'The contract'}: ${issue.message.replace(/\.$/, '')}. ${advice}`.trim();
  });
  throw invalid(problems.join('\n'), file);
}

/** Whether it only advises, and so can be given to any agent step. */
export function isGuidance({ input, output, effect, completion, recovery }: Contract): boolean {
  return effect !== 'external' && !input && !output && !completion && !recovery;
}

function parse(file: string): unknown {
  const { load, YAMLException } = yaml();
  try {
    return load(readText(file, MAX_BYTES), { maxAliases: 0 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line = 0, column = 0 } = error.mark ?? {};
    throw invalid(`This is not YAML: ${error.reason}.`, `${file}:${line + 1}:${column + 1}`);
  }
}

function invalid(message: string, place: string): CairnError {
  return new CairnError('INVALID_CONTRACT', message, {
    place,
    hint: 'Mend it, and check it with `cairn skill inspect`.',
  });
}
