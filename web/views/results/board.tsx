import { StickyNote } from 'lucide-react';
import { useState } from 'react';
import type { Entry, EntryKind } from '../../../src/core/board.ts';
import { groupBy } from '../../../src/core/group-by.ts';
import { useAction, useCan, useOperation } from '../../api/hooks.ts';
import { Code, Markdown } from '../../components/content.tsx';
import { Button, Dialog, Field, Form } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { Empty, ErrorNotice, Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { Time } from '../../components/time.tsx';
import { plural } from '../../format.ts';
import type { TabProps } from '../../run-tabs.ts';
import { Some } from './parts.tsx';

const AT_ONCE = 50;
const MAX_CONFLICTING = 1000;
/** Other runs and people write to the board too, and the run's own events do not tell of that. */
const REFRESH_MS = 5000;

export default function BoardTab({ run: { runId } }: TabProps) {
  const conflicting = useOperation(
    'boardRead',
    { run: runId, conflicting: true, limit: MAX_CONFLICTING },
    { everyMs: REFRESH_MS },
  );
  const disputes = [
    ...groupBy(conflicting.data ?? [], ({ scope, topic, kind, key }) =>
      JSON.stringify([scope, topic, kind, key]),
    ).values(),
  ];
  return (
    <div className="stack">
      <ErrorNotice error={conflicting.error} />
      {disputes.length > 0 && (
        <Card title={plural(disputes.length, 'conflict')} flush>
          <Some of={disputes}>{(sides) => <Conflict runId={runId} sides={sides} />}</Some>
        </Card>
      )}
      <Entries runId={runId} />
    </div>
  );
}

function Conflict({ runId, sides }: { runId: string; sides: Entry[] }) {
  const { kind, key, topic } = sides[0]!;
  return (
    <article className="result">
      <h3>
        {key}{' '}
        <small>
          {kind} in {topic}
        </small>
      </h3>
      <div className="sides">
        {sides.map((entry) => (
          <div key={entry.id} className="result">
            <Content entry={entry} />
            <div className="row">
              <Author entry={entry} />
              <Choose runId={runId} entry={entry} />
            </div>
          </div>
        ))}
      </div>
    </article>
  );
}

function Choose({ runId, entry: { id, key, author } }: { runId: string; entry: Entry }) {
  const [isOpen, setOpen] = useState(false);
  const write = useAction('boardWrite');
  if (!useCan('run')) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>This one holds</Button>
      {isOpen && (
        <Dialog title={`Keep what ${author} says of ${key}`} onClose={() => setOpen(false)}>
          <Form
            onSubmit={(fields) =>
              write.mutate({ run: runId, kind: 'decision', chooses: id, text: String(fields.get('reason')) })
            }
          >
            <Field label="Why?" hint="This is written to the board as a decision, which supersedes the other entries.">
              <textarea name="reason" required />
            </Field>
            <ErrorNotice error={write.error} />
            <Button type="submit" look="primary" isBusy={write.isPending}>
              Settle the conflict
            </Button>
          </Form>
        </Dialog>
      )}
    </>
  );
}

function Entries({ runId }: { runId: string }) {
  const [[search, setSearch], [kind, setKind]] = [useQueryParam('search'), useQueryParam('kind')];
  const [limit, setLimit] = useState(AT_ONCE);
  const options = { keepsLast: true, everyMs: REFRESH_MS };
  const filter = { search: search.trim() || undefined, kind: (kind || undefined) as EntryKind | undefined };
  const entries = useOperation('boardRead', { run: runId, ...filter, limit }, options);
  const topics = useOperation('boardSummary', { run: runId }, options).data?.topics ?? [];
  const filters = (
    <>
      <input
        type="search"
        className="board-search"
        aria-label="Search the board"
        placeholder="Search"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      <select aria-label="Filter by kind" value={kind} onChange={({ target }) => setKind(target.value)}>
        <option value="">Any kind</option>
        {[...new Set(topics.flatMap(({ kinds }) => Object.keys(kinds)))].sort().map((each) => (
          <option key={each}>{each}</option>
        ))}
      </select>
    </>
  );
  const nothing = (
    <Empty icon={StickyNote} title={search || kind ? 'No entry fits' : 'The board is empty'}>
      It has the facts, messages, tasks and decisions that this run’s steps share, and those of the project.
    </Empty>
  );
  return (
    <Card title="Entries" actions={filters} flush>
      <Loaded query={entries}>
        {(found) =>
          found.length === 0 ? (
            nothing
          ) : (
            <ul className="result-list">
              {(filter.search ? found : found.toReversed()).map((entry, index) => (
                <li key={index}>
                  <BoardEntry entry={entry} />
                </li>
              ))}
              {found.length === limit && (
                <li>
                  <Button onClick={() => setLimit(limit * 4)}>Show more</Button>
                </li>
              )}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function BoardEntry({ entry }: { entry: Entry }) {
  const { kind, key, title, topic, status, assignee, scope, conflicts, simulated } = entry;
  return (
    <article className="result">
      <div className="row">
        <Badge>{kind}</Badge>
        {(title ?? key) && <strong>{title ?? key}</strong>}
        {status && <Badge tone="info">{status}</Badge>}
        {conflicts && <Badge tone="warn">in conflict</Badge>}
        {simulated && <Badge tone="warn">simulated</Badge>}
        <span className="byline">
          <small>
            {[assignee && `for ${assignee}`, topic, scope === 'project' && 'whole project'].filter(Boolean).join(' · ')}{' '}
            ·{' '}
          </small>
          <Author entry={entry} />
        </span>
      </div>
      <Content entry={entry} />
    </article>
  );
}

function Content({ entry: { text, value, path } }: { entry: Entry }) {
  const json = JSON.stringify(value, null, 2);
  return (
    <>
      {json && (json.includes('\n') ? <Code text={json} /> : <p className="mono">{json}</p>)}
      {text && <Markdown text={text} />}
      {path && <p className="mono">{path}</p>}
    </>
  );
}

function Author({ entry: { author, createdAt } }: { entry: Entry }) {
  return (
    <small>
      {author} · <Time at={createdAt} />
    </small>
  );
}
