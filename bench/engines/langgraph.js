import { join } from 'node:path';
import { Annotation, END, Send, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

/** LangGraph on SQLite. Durability `sync` is its one mode that commits a step before the next one starts. */
export function open(dir) {
  const checkpointer = SqliteSaver.fromConnString(join(dir, 'langgraph.db'));
  // It would otherwise create its tables inside the timed run.
  checkpointer.setup();

  return {
    // One looping node whose state is the latest result alone, so that checkpoints stay small and a resume reads one.
    chain(length, link) {
      const graph = new StateGraph(Annotation.Root({ result: Annotation() }))
        .addNode('link', ({ result }) => ({ result: link(result ? result.index + 1 : 0, result) }))
        .addEdge(START, 'link')
        .addConditionalEdges('link', ({ result }) => (result.index + 1 < length ? 'link' : END))
        .compile({ checkpointer });

      return async (id, { resume } = {}) => {
        const config = { configurable: { thread_id: id }, durability: 'sync', recursionLimit: length + 1 };
        const { result } = await graph.invoke(resume ? null : {}, config);
        return result;
      };
    },

    fanOut(indexes, work, gather) {
      const append = (results, more) => (results.push(...more), results);
      const graph = new StateGraph(Annotation.Root({ results: Annotation({ reducer: append, default: () => [] }) }))
        .addNode('work', ({ index }) => ({ results: [work(index)] }))
        .addConditionalEdges(START, () => indexes.map((index) => new Send('work', { index })))
        .addEdge('work', END)
        .compile({ checkpointer });

      return async (id) => {
        const { results } = await graph.invoke({}, { configurable: { thread_id: id }, durability: 'sync' });
        return gather(results.toSorted((a, b) => a.index - b.index));
      };
    },

    close: () => checkpointer.db.close(),
  };
}
