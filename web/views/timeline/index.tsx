import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ListTree, SearchX, X } from 'lucide-react';
import { type KeyboardEvent, useRef, useState } from 'react';
import type { Row } from '../../../src/reports/timeline.ts';
import type { Overview } from '../../../src/server/watch.ts';
import { address, request } from '../../api/client.ts';
import { Button } from '../../components/form.tsx';
import { STEP_STATUSES } from '../../components/progress.tsx';
import { useQueryParam, useStepAddress } from '../../components/query-param.ts';
import { Chips, SearchBox } from '../../components/search.tsx';
import { Empty, ErrorNotice } from '../../components/states.tsx';
import { formatCount } from '../../format.ts';
import { Axis, ROW_HEIGHT, spanFor, TimelineRow } from './row.tsx';

const FILTERS = [...STEP_STATUSES.slice(1), 'retried', 'reused', 'simulated', 'critical'];
/** The page holds five blocks of rows around what is in sight, however many there are. */
const BLOCK = 100;

export default function Timeline({ run }: { run: Overview }) {
  const [search, setSearch] = useQueryParam('search');
  const [only, setOnly] = useQueryParam('only');
  const [group, setGroup] = useQueryParam('group');
  const chips = FILTERS.filter((value) => run.tally[value] || value === only).map((value) => ({
    value,
    label: value === 'critical' ? 'critical path' : value,
    count: formatCount(run.tally[value] ?? 0),
  }));
  const filter = address`search=${search}&only=${only}&group=${group}`;
  return (
    <>
      <div className="toolbar">
        <SearchBox label="Search the steps" value={search} onChange={setSearch} />
        <Chips label="Show" chips={[{ value: '', label: 'all' }, ...chips]} value={only} onChange={setOnly} />
        {group && (
          <Button icon={X} onClick={() => setGroup('')}>
            One group of the graph
          </Button>
        )}
      </div>
      <Rows run={run} filter={filter} />
    </>
  );
}

function Rows({ run, filter }: { run: Overview; filter: string }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [toggledText, setToggled] = useQueryParam('toggled');
  const [selected] = useQueryParam('step');
  const addressOf = useStepAddress();
  const [block, setBlock] = useState(0);
  const first = Math.max(0, block - 2) * BLOCK;
  const path = `${address`/runs/${run.runId}/timeline?toggled=${toggledText}&cursor=${first}&limit=${5 * BLOCK}`}&${filter}`;
  const { data, error } = useQuery({
    queryKey: [path],
    queryFn: async () => ({ ...(await request<{ items: Row[]; total: number }>(path)), first }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const rows = useVirtualizer({
    count: data?.total ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 6,
    onChange: ({ range }) => setBlock(Math.floor((range?.startIndex ?? 0) / BLOCK)),
  });

  function toggle(id: string): void {
    const toggled = new Set(toggledText.split(',').filter(Boolean));
    if (!toggled.delete(id)) toggled.add(id);
    setToggled([...toggled].join());
  }

  /** The list is one stop for the Tab key, and the arrows move within it. */
  function onKeyDown(event: KeyboardEvent): void {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move) return;
    event.preventDefault();
    const from = (event.target as HTMLElement).closest<HTMLElement>('[data-index]')?.dataset.index;
    const index = from === undefined ? rows.range?.startIndex : Number(from) + move;
    const next = scroller.current!.querySelector<HTMLElement>(`[data-index="${index}"] > *`);
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: 'nearest' });
  }

  const spanMs = spanFor(run.elapsedMs);
  return (
    <div className="card timeline">
      <div ref={scroller} className="timeline-rows" tabIndex={0} role="group" aria-label="Steps" onKeyDown={onKeyDown}>
        <Axis spanMs={spanMs} />
        {!data && <ErrorNotice error={error} />}
        {data?.total === 0 &&
          (run.steps > 0 ? (
            <Empty icon={SearchX} title="No step matches" />
          ) : (
            <Empty icon={ListTree} title="No steps so far" />
          ))}
        <ul style={{ height: rows.getTotalSize() }}>
          {rows.getVirtualItems().map(({ index, start }) => {
            const row = data?.items[index - data.first];
            return (
              row && (
                <li
                  key={row.id}
                  ref={keepFocusInList}
                  data-index={index}
                  aria-posinset={index + 1}
                  aria-setsize={data.total}
                  style={{ top: start }}
                >
                  <TimelineRow
                    row={row}
                    spanMs={spanMs}
                    nowMs={run.elapsedMs}
                    href={addressOf(row.id)}
                    isSelected={row.id === selected}
                    onToggle={toggle}
                  />
                </li>
              )
            );
          })}
        </ul>
      </div>
    </div>
  );
}

/** A row goes when it is scrolled away or folded, and would take the keyboard's place with it. */
function keepFocusInList(row: HTMLLIElement) {
  return () => {
    if (row.contains(document.activeElement))
      row.closest<HTMLElement>('.timeline-rows')!.focus({ preventScroll: true });
  };
}
