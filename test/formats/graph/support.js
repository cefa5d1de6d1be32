import { createHarness } from '../../support/harness.js';

export const $ = (source) => `\${{ ${source} }}`;

/** A harness whose project has the graph as `flow.yaml`, given as text or as data. */
export async function withGraph(graph, { files, file = 'flow.yaml', ...options } = {}) {
  const h = await createHarness({ git: false, ...options, files: { [file]: graph, ...files } });
  return Object.assign(h, {
    start: (runOptions) => h.sdk.run(file, { id: 'r', ...runOptions }),
    labels: async () => (await h.steps()).map(({ label }) => label),
    problems: async () =>
      (await h.sdk.validate(file)).problems.map(({ place, message }) => `${place.replace(`${h.dir}/`, '')} ${message}`),
    /** Settles a wait, and gives the summary once the run has acted on that. */
    settle: (verb, decision) => h.sdk[verb]('r', { wait: true, ...decision }),
  });
}

export function envelope(status, action = 'PROCEED', reason = '', payload = 'done') {
  return { execution_status: status, qa_routing: { action, feedback_reason: reason }, mutated_payload: payload };
}
