import { withGraph } from '../graph/support.js';

/** A definition from `[id, type, config, dependencies, other fields]`. A step follows the one above it unless told. */
export function definition(...rows) {
  const steps = rows.map(([id, type, config = {}, dependencies, rest], index) => ({
    step_id: id,
    step_type: type,
    name: `Do ${id}`,
    config,
    depends_on: dependencies ?? (index === 0 ? [] : [rows[index - 1][0]]),
    ...rest,
  }));
  return { name: 'chores', version: '1.0', steps };
}

export async function withDefinition(rows, options) {
  const h = await withGraph(JSON.stringify(definition(...rows), null, 2), { file: 'chores.json', ...options });
  /** Writes to the board, and gives the summary once the run has acted on that. */
  h.after = async (change) => {
    await change({ continue: false });
    return h.sdk.resume('r');
  };
  return h;
}
