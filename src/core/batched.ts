import { mutex } from './mutex.ts';

/** More would not fit on a command line. */
const MAX_ITEMS = 100;

/** Gives a function that does `work` one batch at a time. All who ask while one is under way share the next. */
export function batched<Item, Result>(work: (items: Item[]) => Promise<Result>): (item: Item) => Promise<Result> {
  const inTurn = mutex();
  let open: { items: Item[]; done: Promise<Result> } | undefined;
  return (item) => {
    if (!open || open.items.length === MAX_ITEMS) {
      const items: Item[] = [];
      const done = inTurn(() => {
        if (open?.items === items) open = undefined;
        return work(items);
      });
      open = { items, done };
    }
    open.items.push(item);
    return open.done;
  };
}
