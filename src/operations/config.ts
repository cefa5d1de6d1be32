import { checkAgentName } from '../agents/registry.ts';
import { toMilliseconds } from '../core/duration.ts';
import { CairnError } from '../core/errors.ts';
import type { Config } from '../core/project.ts';
import { validate } from '../core/schema/validate.ts';
import { readJson } from '../formats/json.ts';

const text = { type: 'string' };
const texts = { type: 'array', items: text };
const textMap = { type: 'object', additionalProperties: text };
const duration = { type: ['string', 'number'] };
const closed = (properties: object) => ({ type: 'object', additionalProperties: false, properties });

const SCHEMA = closed({
  $schema: text,
  agent: text,
  model: text,
  agents: {
    type: 'object',
    additionalProperties: closed({
      using: text,
      adapter: text,
      model: text,
      effort: text,
      system: text,
      env: textMap,
      secrets: texts,
    }),
  },
  models: { type: 'object', additionalProperties: { ...textMap, type: ['string', 'object'] } },
  concurrency: { type: 'integer', minimum: 1 },
  maxAgents: { type: 'integer', minimum: 0 },
  maxCost: { type: 'number', minimum: 0 },
  maxTokens: { type: 'integer', minimum: 0 },
  maxTime: duration,
  timeout: duration,
  silence: duration,
  warm: { type: 'boolean' },
  worktreeSetup: text,
  temporal: closed({
    address: text,
    namespace: text,
    queue: { ...text, minLength: 1 },
    remote: text,
    pushUncommitted: { type: 'boolean' },
  }),
  requiredEnv: texts,
  registry: { ...text, pattern: '^https?://.+' },
  notify: closed({
    command: { ...texts, type: ['string', 'array'], minItems: 1 },
    webhook: { ...text, pattern: String.raw`^(https?://.+|\$\w+)$` },
    on: { type: 'array', items: { enum: 'waiting ended succeeded partial failed cancelled interrupted'.split(' ') } },
    timeout: duration,
  }),
});

export async function readConfig(file: string): Promise<Config> {
  const checked = await validate(SCHEMA, readJson(file));
  if ('problems' in checked) {
    throw new CairnError('INVALID_CONFIG', checked.problems.join('\n'), {
      place: file,
      hint: 'Mend the file and run the command again.',
    });
  }
  const config = checked.value as Config;
  try {
    for (const name of ['maxTime', 'timeout', 'silence'] as const) toMilliseconds(config[name] ?? 0, name);
    toMilliseconds(config.notify?.timeout ?? 0, 'notify.timeout');
    for (const [name, { using = name, adapter }] of Object.entries(config.agents ?? {}))
      if (!adapter) checkAgentName(using, {});
    if (config.agent !== undefined) checkAgentName(config.agent, config);
  } catch (error) {
    throw Object.assign(error as CairnError, { place: file });
  }
  return config;
}
