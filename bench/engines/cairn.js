import { openCairn, parallel, step, workflow } from '../../dist/index.js';

/** Cairn with its default settings: every result is synced before the workflow sees it. */
export async function open(dir) {
  const cairn = await openCairn({ dir });

  const runnerOf = (flow) => async (id) => {
    const { status, output, error } = await cairn.run(flow, { id });
    if (status !== 'succeeded') throw new Error(`The run ended as ${status}: ${error?.message}`);
    return output;
  };

  return {
    chain: (length, link) =>
      runnerOf(
        workflow({ name: 'chain' }, async () => {
          let result;
          for (let index = 0; index < length; index++) {
            result = await step('link', () => link(index, result), { deps: [index] });
          }
          return result;
        }),
      ),

    fanOut: (indexes, work, gather) =>
      runnerOf(
        workflow({ name: 'fan-out' }, async () =>
          gather(await parallel(indexes.map((index) => () => step('work', () => work(index), { deps: [index] })))),
        ),
      ),

    close: () => cairn.close(),
  };
}
