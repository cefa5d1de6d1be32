import { digest } from '../core/key.ts';
import { sample } from '../core/schema/sample.ts';
import { excerpt } from '../core/text.ts';
import type { Agent } from './agent.ts';

/** Answers at once, and always the same for the same prompt. */
export const mock: Agent = {
  name: 'mock',
  keepsSessions: true,
  simulated: true,
  async turn({ prompt, schema }) {
    const seed = digest(prompt);
    return {
      text: schema
        ? JSON.stringify(sample(schema, seed))
        : `[simulated answer ${seed.slice(0, 6)}] ${excerpt(prompt, 200)}`,
    };
  },
};
