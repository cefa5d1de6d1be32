import { ShieldCheck, ShieldOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { shellWord } from '../../../src/core/text.ts';
import type { showStep } from '../../../src/operations/inspect.ts';
import type { tailOfOutput } from '../../../src/server/output.ts';
import { useResource } from '../../api/hooks.ts';
import { Code, Diff, Value } from '../../components/content.tsx';
import { Lines, Tail } from '../../components/lines.tsx';
import { ErrorNotice, Loaded, Notice } from '../../components/states.tsx';

export type Step = ReturnType<typeof showStep>;

const LIMITS = { read: 'Reading', write: 'Writing', commands: 'Commands', network: 'Network', env: 'Variables' };

function Section({ title, isOpen = true, children }: { title: string; isOpen?: boolean; children: ReactNode }) {
  return (
    <details className="step-section" open={isOpen}>
      <summary>{title}</summary>
      <div className="stack">{children}</div>
    </details>
  );
}

export function Attempts({ step: { failedAttempts } }: { step: Step }) {
  if (failedAttempts.length === 0) return null;
  return (
    <Section title={failedAttempts.length > 1 ? `${failedAttempts.length} failed attempts` : 'Failed attempt'}>
      {failedAttempts.map((error, index) => (
        <ErrorNotice key={index} error={error} />
      ))}
    </Section>
  );
}

export function Request({ step: { request, wait } }: { step: Step }) {
  const { prompt, system, schema, argv, stdin } = Object(request);
  if (wait?.proposal != null) {
    const { diff, ...rest } = Object(wait.proposal);
    return (
      <Section title="Proposal">
        {typeof diff === 'string' && <Diff patch={diff} />}
        <Value value={typeof diff === 'string' ? rest : wait.proposal} />
      </Section>
    );
  }
  if (Array.isArray(argv)) {
    return (
      <Section title="Command">
        <Code text={argv.map(shellWord).join(' ')} />
        {typeof stdin === 'string' && <Code text={stdin} />}
      </Section>
    );
  }
  if (typeof prompt !== 'string')
    return (
      request !== null && (
        <Section title="Request">
          <Value value={request} />
        </Section>
      )
    );
  return (
    <>
      <Section title="Prompt">
        <Code text={prompt} />
      </Section>
      {system && (
        <Section title="System prompt" isOpen={false}>
          <Code text={system} />
        </Section>
      )}
      {schema && (
        <Section title="Schema" isOpen={false}>
          <Value value={schema} />
        </Section>
      )}
    </>
  );
}

export function Activity({ step, path }: { step: Step; path: string }) {
  const everyMs = step.status === 'running' && 500;
  const { data } = useResource<Awaited<ReturnType<typeof tailOfOutput>>>(`${path}/output`, { everyMs });
  if (!data) return null;
  // What an agent CLI prints is its protocol, and its activity says the same more briefly.
  const isNoise = data.activity.length > 0 || (step.kind === 'agent' && step.status === 'succeeded');
  return (
    <>
      {data.activity.length > 0 && (
        <Section title="Activity">
          <Lines label="Activity" lines={data.activity} />
        </Section>
      )}
      {data.text && (
        <Section title={data.isCut ? 'The end of its output' : 'Output'} isOpen={!isNoise}>
          <Tail label="Output">{data.text}</Tail>
          {data.isCut && (
            <small>
              All of it: <code>cairn logs RUN {step.stepKey}</code>
            </small>
          )}
        </Section>
      )}
    </>
  );
}

export function Result({ step: { result, kind, status } }: { step: Step }) {
  if (status !== 'succeeded' || result === null) return null;
  return (
    <Section title="Result" isOpen={kind !== 'exec' || Object(result).exitCode !== 0}>
      <Value value={result} />
    </Section>
  );
}

export function Changes({ path }: { path: string }) {
  return (
    <Section title="Changes">
      <Loaded query={useResource<{ diff: string | null }>(`${path}/diff`, { isPinned: true })}>
        {({ diff }) =>
          diff ? <Diff patch={diff} /> : <small>{diff === null ? 'Git no longer has these files.' : 'None.'}</small>
        }
      </Loaded>
    </Section>
  );
}

export function Sandbox({ step: { sandbox, denied } }: { step: Step }) {
  if (!sandbox && denied.length === 0) return null;
  return (
    <Section title={sandbox ? `Sandbox: ${sandbox.profile}` : 'Sandbox'}>
      {sandbox && (
        <dl className="limits">
          {Object.entries(LIMITS).map(([name, label]) => {
            const { enforced, by } = sandbox[name as keyof typeof LIMITS];
            const Icon = enforced ? ShieldCheck : ShieldOff;
            return (
              <div key={name}>
                <dt>
                  <Icon
                    className={enforced ? 'tone-good' : 'tone-warn'}
                    role="img"
                    aria-label={enforced ? 'Enforced' : 'Not enforced'}
                  />
                  {label}
                </dt>
                <dd>{by}</dd>
              </div>
            );
          })}
        </dl>
      )}
      {denied.map(({ tool, input }, index) => (
        <Notice key={index} tone="warn" title={`${tool} was denied`}>
          {input}
        </Notice>
      ))}
    </Section>
  );
}
