import { operation } from './operation.ts';

export interface Check {
  name: string;
  /** Only `failed` would stop a run. */
  status: 'ok' | 'absent' | 'warning' | 'failed';
  detail: string;
  fix?: string;
}

export const doctor = operation({
  summary: 'Check what a run needs here, and name each fix.',
  fields: {
    workflow: { type: 'string', description: 'Check what this workflow needs, by file or name.' },
    agent: { type: 'string', description: 'The agent for steps that name none.' },
    model: { type: 'string', description: "The default agent's model." },
    temporal: { type: 'string', description: 'Check this Temporal server, and who polls its queues.' },
    queue: { type: 'array', items: { type: 'string' }, description: 'A further queue that must have workers.' },
    live: { type: 'boolean', description: 'Also make one tiny real call to the default agent, which may be billed.' },
  },
  positional: ['workflow'],
  async handle(input, { store }): Promise<{ ok: boolean; checks: Check[] }> {
    const checks = await (await import('./checks/all.ts')).runChecks(input, store);
    return { ok: checks.every(({ status }) => status !== 'failed'), checks };
  },
});
