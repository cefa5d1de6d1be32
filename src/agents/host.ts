import { CairnError } from '../core/errors.ts';
import type { Agent } from './agent.ts';

/** The agent that is already running. Cairn starts nothing: it offers the step, and checks what is handed in. */
export const host: Agent = {
  name: 'host',
  pulls: true,
  async turn() {
    throw new CairnError('UNSUPPORTED_OPTION', 'The host cannot be called: it pulls its steps.', {
      hint: 'Start a run with `cairn plan WORKFLOW`, and take its steps with `cairn dispatch last`.',
    });
  },
};
