import { Trophy } from 'lucide-react';
import { useState } from 'react';
import type { Contest } from '../../../src/operations/candidates/work.ts';
import { useAction, useCan, useOperation } from '../../api/hooks.ts';
import { Diff, Value } from '../../components/content.tsx';
import { Button, Dialog, Field, Form } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { Empty, ErrorNotice, Loaded, Notice } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { plural } from '../../format.ts';
import type { TabProps } from '../../run-tabs.ts';
import { Outcome, StepLink, Votes } from './parts.tsx';

interface Props {
  contest: Contest;
  candidate: Contest['candidates'][number];
}

const formatScore = (score: number) => score.toFixed(1);

export default function CandidatesTab({ run }: TabProps) {
  const nothing = (
    <Card>
      <Empty icon={Trophy} title="No candidates">
        When a workflow calls <code>bestOf</code>, its attempts and their scores stand side by side here.
      </Empty>
    </Card>
  );
  return (
    <div className="stack">
      <Loaded query={useOperation('candidateList', { run: run.runId })}>
        {(contests) =>
          contests.length > 0 ? contests.map((each) => <Comparison key={each.stepKey} contest={each} />) : nothing
        }
      </Loaded>
    </div>
  );
}

function Comparison({ contest }: { contest: Contest }) {
  const { label, status, selection, candidates, missing } = contest;
  return (
    <Card title={label} actions={<Outcome word={status} />}>
      {selection && (
        <Notice
          tone={selection.winner ? 'good' : 'warn'}
          title={selection.winner ? `Selected: ${selection.winner}` : 'None was selected'}
        >
          {selection.reason}
        </Notice>
      )}
      <Votes votes={[]} missing={missing} />
      <div className="candidates" tabIndex={0} role="group" aria-label={`Candidates of ${label}`}>
        {candidates.map((candidate) => (
          <Candidate key={candidate.number} contest={contest} candidate={candidate} />
        ))}
      </div>
    </Card>
  );
}

function Candidate({ contest, candidate }: Props) {
  const { name, step, score, votes, value, change, disqualified } = candidate;
  const isWinner = contest.selection?.winner === name;
  const meanOf = (criterion: string) =>
    votes.reduce((sum, { scores }) => sum + (scores[criterion] ?? 0), 0) / votes.length;
  const voices = votes.map((vote) => ({
    by: vote.judge,
    step: vote.step,
    vote: formatScore(vote.total),
    reason: vote.rationale,
  }));
  return (
    <article className={isWinner ? 'candidate winner' : 'candidate'} aria-label={name}>
      <header className="row">
        <h3>
          <StepLink stepKey={step}>{name}</StepLink>
        </h3>
        {isWinner && <Outcome word="selected" />}
        {disqualified !== undefined && <Badge tone="bad">failed its check</Badge>}
        {score !== null && (
          <span className="candidate-score">
            {formatScore(score)} <small>/ 10</small>
          </span>
        )}
      </header>
      <div className="result">
        {disqualified}
        {votes.length > 0 &&
          Object.entries(contest.criteria).map(([criterion, { description, weight }]) => (
            <label key={criterion} className="criterion" title={description}>
              <span>
                {criterion} {weight !== 1 && <small>×{weight}</small>}
              </span>
              <meter max={10} value={meanOf(criterion)} />
              <span>{formatScore(meanOf(criterion))}</span>
            </label>
          ))}
        {votes.length > 0 && (
          <details>
            <summary>What {plural(votes.length, 'judge')} said</summary>
            <Votes votes={voices} missing={[]} />
          </details>
        )}
        {contest.status === 'waiting' && disqualified === undefined && (
          <Select contest={contest} candidate={candidate} />
        )}
      </div>
      <div className="candidate-work" tabIndex={0}>
        {value !== null && <Value value={value} />}
        {change && <Change contest={contest} candidate={candidate} />}
      </div>
    </article>
  );
}

function Change({ contest, candidate }: Props) {
  return (
    <Loaded query={useOperation('diff', { run: contest.runId })}>
      {(changes) => {
        const patch = changes.find(({ commit }) => commit === candidate.change!.commit)?.diff;
        return patch ? (
          <Diff patch={patch} />
        ) : (
          <p className="muted">It changed {plural(candidate.change!.files.length, 'file')}.</p>
        );
      }}
    </Loaded>
  );
}

function Select({ contest: { runId, waitKey }, candidate: { name } }: Props) {
  const [isOpen, setOpen] = useState(false);
  const select = useAction('candidateSelect');
  if (!useCan('approve')) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>Select {name}</Button>
      {isOpen && (
        <Dialog title={`Select ${name}`} onClose={() => setOpen(false)}>
          <Form
            onSubmit={(fields) =>
              select.mutate({ run: runId, step: waitKey, candidate: name, reason: String(fields.get('reason')) })
            }
          >
            <Field label="Why this one?" hint="It is kept in the audit trail.">
              <textarea name="reason" required />
            </Field>
            <ErrorNotice error={select.error} />
            <Button type="submit" look="primary" isBusy={select.isPending}>
              Select and continue the run
            </Button>
          </Form>
        </Dialog>
      )}
    </>
  );
}
