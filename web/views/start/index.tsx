import { FileCode, Play } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import { address, type ApiError } from '../../api/client.ts';
import { useAction, useOperation } from '../../api/hooks.ts';
import { Button, Field, Form } from '../../components/form.tsx';
import { Card, Page } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { readFields, SchemaFields } from '../../components/schema-fields.tsx';
import { Empty, ErrorNotice, Loaded, Ticked } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { OptionFields, readOptions } from './options.tsx';

type Workflow = Extract<ResultOf<'show'>, { phases: unknown }>;

const ANY_INPUT = { description: 'It declares none. Give a text or JSON if it reads one.' };

export default function Start() {
  const [chosen, choose] = useQueryParam('workflow', { replace: false });
  const catalog = useOperation('list', {});
  const entry = catalog.data?.find(({ name }) => name === chosen);
  return (
    <Page title="Start a run">
      <div className={`split ${chosen ? 'has-choice' : ''}`}>
        <div className="stack">
          <Loaded query={catalog}>
            {(entries) => (
              <nav className="card picker" aria-label="Workflows">
                {entries.map(({ name, file, description, builtIn, error }) => (
                  <Link
                    key={file}
                    href={address`/start?workflow=${name}`}
                    aria-current={name === chosen ? 'true' : undefined}
                  >
                    <span className="row">
                      <strong className="clip">{name}</strong>
                      {error ? <Badge tone="bad">broken</Badge> : builtIn && <small>built in</small>}
                    </span>
                    <small>{description}</small>
                  </Link>
                ))}
              </nav>
            )}
          </Loaded>
          <Form onSubmit={(fields) => choose(String(fields.get('file')).trim())}>
            <Field label="Or a file of the project" hint="Press Enter to load it.">
              <input name="file" placeholder="jobs/nightly.yaml" required />
            </Field>
          </Form>
        </div>
        {chosen ? (
          // A bare name could be taken for the beginning of a run's id.
          catalog.data && (
            <Chosen
              key={chosen}
              reference={chosen}
              file={entry?.file ?? (chosen.startsWith('/') ? chosen : `./${chosen}`)}
            />
          )
        ) : (
          <Empty icon={FileCode} title="Choose a workflow">
            Those in the project's <code>workflows</code> folder are listed. <code>cairn init</code> writes a new one.
          </Empty>
        )}
      </div>
    </Page>
  );
}

function Chosen({ reference, file }: { reference: string; file: string }) {
  const [, navigate] = useLocation();
  const shown = useOperation('show', { subject: file }, { isPinned: true });
  const start = useAction('run');
  const submit = (schema: unknown, fields: FormData) =>
    start.mutate(
      { workflow: reference, input: readFields(schema, 'Input', fields), ...readOptions(fields), detach: true },
      { onSuccess: ({ runId }) => navigate(address`/runs/${runId}`) },
    );
  return (
    <div className="stack">
      <Link href="/start" className="back">
        ← All workflows
      </Link>
      <Loaded query={shown}>
        {(data) => {
          const { name, description, version, input } = data as Workflow;
          return (
            <Card title={name} actions={version && <Badge>{version}</Badge>}>
              <Form onSubmit={(fields) => submit(input ?? ANY_INPUT, fields)}>
                {description && (
                  <p className="muted">
                    <Ticked text={description} />
                  </p>
                )}
                <SchemaFields schema={input ?? ANY_INPUT} name="Input" />
                <hr />
                <OptionFields />
                <ErrorNotice
                  error={
                    (start.error as ApiError | null)?.code === 'INVALID_INPUT'
                      ? { message: start.error!.message }
                      : start.error
                  }
                />
                <div className="row">
                  <Button look="primary" type="submit" icon={Play} isBusy={start.isPending}>
                    Start
                  </Button>
                </div>
              </Form>
            </Card>
          );
        }}
      </Loaded>
    </div>
  );
}
