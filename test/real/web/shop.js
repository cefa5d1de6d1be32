// A small project, with a workflow and a scripted agent that behave as real ones do.

const AREAS = ['auth', 'billing', 'cart', 'catalog', 'orders', 'search', 'shipping', 'users'];
const ROUTES = AREAS.flatMap((area) => ['create', 'list', 'remove', 'update'].map((verb) => `src/${area}/${verb}.js`));

const REFUND = `import { db } from '../db.js';
import { gateway } from './gateway.js';

export async function refund(request, response) {
  const order = await db.orders.find(request.params.id);
  const amount = Number(request.body.amount);

  await gateway.refund(order.paymentId, amount);
  await db.orders.update(order.id, { refunded: amount });
  response.json({ ok: true });
}
`;

const FIXED = REFUND.replace('find(request.params.id);', 'find(request.params.id, { owner: request.user.id });')
  .replace(
    '\n\n  await gateway',
    `
  if (!order) return response.status(404).end();
  if (!(amount > 0 && amount <= order.total - order.refunded)) {
    return response.status(422).json({ error: 'amount' });
  }

  await gateway`,
  )
  .replace('refunded: amount', 'refunded: order.refunded + amount');

/** Its reviews of the shipping routes go on until the file that HOLD names is gone. */
const AGENT = `import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
const seen = new Set();
export default {
  name: 'scripted',
  async turn({ prompt }, { cwd, report, signal }) {
    const [file = 'README.md'] = /src\\/\\S+\\.js/.exec(prompt) ?? [];
    const size = [...prompt].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 97, 0);
    for (const text of ['Read ' + file, 'Grep requireUser', 'Read src/db.js']) {
      report({ type: 'activity', text });
      await pause((20 + size) * Number(process.env.PACE ?? 0));
    }
    report({ type: 'usage', usage: { inputTokens: 9000 + size * 310, outputTokens: 400 + size * 9, costUsd: 0.03 + size / 900 } });
    if (file === 'src/cart/update.js' && !seen.has(file) && seen.add(file)) throw new Error('The model is overloaded.');
    if (file.includes('shipping')) {
      while (existsSync(process.env.HOLD)) await pause(20, null, { signal });
      report({ type: 'activity', text: 'Read src/shipping/rates.js' });
    }
    if (prompt.startsWith('Fix')) writeFileSync(cwd + '/' + file, ${JSON.stringify(FIXED)});
    return { text: '### ' + file + '\\n\\nThe handler checks the session before it reads the body.\\n\\n- \`id\` is validated\\n- Queries are scoped to the **current user**' };
  },
};`;

const WORKFLOW = `import { agent, exec, land, log, parallel, phase, workflow, worktree } from 'cairnflow';
export default workflow({ name: 'audit-routes', description: 'Reviews every route, and lands a checked fix.' }, async () => {
  phase('Survey');
  const { lines: files } = await exec\`git ls-files src\`;
  await agent('Describe how requests are authorised.', { label: 'Map the authorisation', sandbox: 'none' });
  log('Found ' + files.length + ' routes');
  phase('Review');
  const review = (file) => agent('Review ' + file + ' for missing access checks. Cite the lines.', { label: 'Review ' + file, retries: 1, sandbox: 'none' });
  await parallel(files.map((file) => () => review(file)));
  phase('Fix');
  const change = await worktree('refund-limits', () => agent('Fix src/billing/refund.js', { label: 'Bound the refund', sandbox: 'none' }));
  return land(change, { check: () => exec\`node check.cjs\`, approve: true });
});`;

export const SHOP = {
  ...Object.fromEntries(ROUTES.map((path) => [path, 'export {};\n'])),
  'src/billing/refund.js': REFUND,
  'check.cjs': `console.log('✓ refunds an order\\n✓ refuses another user\\n✓ refuses too much\\n\\n3 passed')`,
  'agent.mjs': AGENT,
  'cairn.config.json': { agent: 'scripted', agents: { scripted: { adapter: './agent.mjs' } } },
  'workflows/audit-routes.mjs': WORKFLOW,
};
