import { expect, test } from 'vitest';
import { $, withGraph } from './support.js';

test('a graph can keep a command out of a simulation', async () => {
  const h = await withGraph({ steps: [{ id: 'publish', if: $('!workflow.simulated'), run: 'touch published' }] });
  expect([(await h.start({ mock: true })).status, h.exists('published')]).toEqual(['succeeded', false]);
  await h.start({ agent: 'scripted' });
  expect(h.exists('published')).toBe(true);
});
