import { z } from 'zod';
import { CairnError } from '../core/errors.ts';
import { validate } from '../core/schema/validate.ts';
import { parseJson } from '../formats/json.ts';
import { isPortablePath, PACKAGE_NAME, PACKAGE_VERSION } from '../formats/package/names.ts';
import { entryOf } from '../formats/package/verify.ts';
import { upstreamSchema } from '../steps/skill/contract.ts';

export const PACKAGE_FORMAT = 1;
/** By which a search tells workflows from other packages. */
export const KEYWORD = 'cairn-workflow';

const skillSchema = z.object({ hash: z.string().optional(), upstream: upstreamSchema.optional() });

const evalSchema = z.object({
  suite: z.string(),
  kind: z.string(),
  passed: z.boolean(),
  score: z.number(),
  stale: z.boolean(),
  agents: z.array(z.string()),
});

const manifestSchema = z.looseObject({
  name: z.string().regex(PACKAGE_NAME, 'expected a name in lower case, such as review or @team/review'),
  version: z.string().regex(PACKAGE_VERSION, 'expected a version such as 1.0.0'),
  description: z.string().optional(),
  keywords: z.array(z.string()).optional(),
  private: z.boolean().optional(),
  files: z.array(z.string()).optional(),
  dependencies: z.record(z.string(), z.string()).optional(),
  publishConfig: z.object({ registry: z.string().optional() }).optional(),
  cairn: z.object({
    workflow: z
      .string()
      .refine((workflow) => isPortablePath(entryOf({ cairn: { workflow } })), 'expected a file inside the package'),
    skills: z.record(z.string().regex(/^[^./\\][^/\\]*$/), skillSchema).optional(),
    changelog: z.string().optional(),
    // `cairn pack` writes the rest.
    format: z.literal(PACKAGE_FORMAT).optional(),
    input: z.record(z.string(), z.unknown()).nullish(),
    access: z.looseObject({ agents: z.array(z.string()) }).optional(),
    evals: z.array(evalSchema).optional(),
  }),
});

/** A package's package.json. */
export type Manifest = z.output<typeof manifestSchema>;
export type EvalRecord = z.output<typeof evalSchema>;

export function parseManifest(data: Uint8Array | undefined, origin: string): Promise<Manifest> {
  return checkManifest(data && parseJson(new TextDecoder().decode(data), origin), origin);
}

export async function checkManifest(json: unknown, origin: string): Promise<Manifest> {
  const { cairn } = Object(json);
  if (cairn === undefined) {
    throw new CairnError('INVALID_PACKAGE', 'This is no workflow package.', {
      place: origin,
      hint: 'Its package.json must have "cairn": { "workflow": "FILE" }.',
    });
  }
  if (typeof cairn?.format === 'number' && cairn.format > PACKAGE_FORMAT) {
    const message = `The package has format ${cairn.format}, and this Cairn reads ${PACKAGE_FORMAT}.`;
    throw new CairnError('PACKAGE_TOO_NEW', message, { hint: 'Upgrade Cairn.' });
  }
  const checked = await validate(manifestSchema, json);
  if ('value' in checked) return checked.value as Manifest;
  throw new CairnError('INVALID_PACKAGE', checked.problems.join('\n'), {
    place: origin,
    hint: 'Mend that in package.json, or give --name and --version to `cairn pack`.',
  });
}

/** As a package, or a skill, may be named. */
export function toName(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '');
}
