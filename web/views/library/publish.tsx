import { ArrowLeft, Upload } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'wouter';
import type { ResultOf } from '../../../src/operations/index.ts';
import type { InputOf } from '../../api/client.ts';
import { useAction, useOperation } from '../../api/hooks.ts';
import { Button, Checkbox, Field, Form } from '../../components/form.tsx';
import { Card, Facts, Page, Tabs } from '../../components/page.tsx';
import { useQueryParam } from '../../components/query-param.ts';
import { ErrorNotice, Notice } from '../../components/states.tsx';
import { textOf } from '../settings/parts.tsx';
import { Access, addressOf, BackToLibrary, Files } from './parts.tsx';

const READERS = {
  public: 'Everyone',
  private: 'Those whom its scope allows',
  registry: 'Whoever the registry lets read',
};

export function Publish() {
  const preview = useAction('publish');
  return (
    <Page
      title="Publish a workflow"
      about="You see its files and its destination before anything is uploaded."
      actions={<BackToLibrary />}
    >
      {/* Hidden and not removed, so that going back finds what was typed. */}
      <div hidden={preview.isSuccess}>
        <Details
          onSubmit={(input) => preview.mutate({ ...input, dryRun: true })}
          isBusy={preview.isPending}
          error={preview.error}
        />
      </div>
      {preview.isSuccess && <Review plan={preview.data} input={preview.variables} back={preview.reset} />}
    </Page>
  );
}

function Details({
  onSubmit,
  isBusy,
  error,
}: {
  onSubmit(input: InputOf<'publish'>): void;
  isBusy: boolean;
  error: Error | null;
}) {
  const isPasted = useQueryParam('from')[0] === 'text';
  const own = useOperation('list', {}).data?.filter((entry) => !entry.builtIn && !entry.package && !entry.error);
  const submit = (fields: FormData) => {
    const texts = (['workflow', 'name', 'version', 'description', 'changelog', 'tag'] as const).map((name) => [
      name,
      textOf(fields, name),
    ]);
    const keyword = textOf(fields, 'keywords')
      ?.split(/\s*,\s*/)
      .filter(Boolean);
    onSubmit({
      ...Object.fromEntries(texts),
      text: fields.get('text') ?? undefined,
      keyword,
      public: fields.has('public'),
    });
  };
  return (
    <div className="stack package-form">
      <Tabs
        label="Source"
        tabs={[
          { href: '/library/publish', label: 'From the project', isCurrent: !isPasted },
          { href: '/library/publish?from=text', label: 'Paste one', isCurrent: isPasted },
        ]}
      />
      <Form onSubmit={submit}>
        <div className="package-columns">
          <div className="stack">
            {isPasted ? (
              <Field label="Workflow" hint="In YAML, JSON or Markdown. It can use no file of the project.">
                <textarea name="text" className="mono" required spellCheck={false} />
              </Field>
            ) : (
              <Field label="Workflow" hint="By name or file. The entry file of a package stands for its whole folder.">
                <input name="workflow" list="own-workflows" required autoComplete="off" />
              </Field>
            )}
            <datalist id="own-workflows">
              {own?.map(({ name, description }) => (
                <option key={name} value={name}>
                  {description}
                </option>
              ))}
            </datalist>
            <ErrorNotice error={error} />
          </div>
          <div className="stack">
            <div className="package-pair">
              <Field label="Package name" hint="Such as @team/review.">
                <input name="name" />
              </Field>
              <Field label="Version" hint="Such as 1.0.0.">
                <input name="version" />
              </Field>
            </div>
            <Field label="Description">
              <input name="description" />
            </Field>
            <Field label="What is new">
              <textarea name="changelog" />
            </Field>
            <div className="package-pair">
              <Field label="Keywords" hint="With commas between.">
                <input name="keywords" />
              </Field>
              <Field label="Tag" hint="The default is latest.">
                <input name="tag" />
              </Field>
            </div>
            <small>What you leave empty comes from the workflow or its package.json.</small>
            <Checkbox name="public" label="Let everyone read it" />
            <div className="row">
              <Button type="submit" look="primary" isBusy={isBusy}>
                Review
              </Button>
            </div>
          </div>
        </div>{' '}
      </Form>
    </div>
  );
}

function Review({ plan, input, back }: { plan: ResultOf<'publish'>; input: InputOf<'publish'>; back(): void }) {
  const publish = useAction('publish');
  const [otp, setOtp] = useState('');
  const { name, version, registry, tag, visibility, hash, leftOut } = plan;
  if (publish.isSuccess) {
    const open = (
      <Link className="button" href={addressOf(name, { version })}>
        Open it
      </Link>
    );
    return (
      <Notice tone="good" title={`Published ${name} ${version}`} actions={open}>
        to {registry}
      </Notice>
    );
  }
  return (
    <>
      <Card title={`${name} ${version}`}>
        <Facts
          facts={{
            Registry: registry,
            Tag: tag,
            'Readable by': READERS[visibility],
            'Left out as secret': leftOut.join(', ') || null,
          }}
        />
        <ErrorNotice error={publish.error} />
        <div className="row">
          <Button icon={ArrowLeft} autoFocus onClick={back}>
            Change something
          </Button>
          {(otp || Object(publish.error).code === 'OTP_REQUIRED') && (
            <input
              aria-label="One-time password"
              placeholder="One-time password"
              value={otp}
              onChange={(event) => setOtp(event.target.value)}
            />
          )}
          <Button
            look="primary"
            icon={Upload}
            isBusy={publish.isPending}
            onClick={() => publish.mutate({ ...input, dryRun: false, hash, otp: otp || undefined })}
          >
            Publish {version}
          </Button>
        </div>
      </Card>
      <div className="package-columns">
        <Files files={plan.files} />
        <Access view={plan} />
      </div>
    </>
  );
}
