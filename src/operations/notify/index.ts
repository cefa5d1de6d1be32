import { CairnError } from '../../core/errors.ts';
import { operation } from '../operation.ts';

export const notify = operation({
  summary: 'Send a test through `notify` of cairn.config.json.',
  fields: {},
  async handle(_, { store }) {
    const project = await store.project();
    if (!project.config.notify?.command && !project.config.notify?.webhook) {
      throw new CairnError('INVALID_CONFIG', 'Nobody is set to be notified.', {
        hint: 'Give `notify` in cairn.config.json a `command` or a `webhook`.',
      });
    }
    const { send } = await import('../../triggers/notify.ts');
    const problems = await send({ event: 'test', text: 'This is a test from Cairn.' }, project);
    return { ok: problems.length === 0, problems };
  },
});
