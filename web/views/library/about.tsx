import { textOrJson } from '../../../src/core/text.ts';
import { Markdown } from '../../components/content.tsx';
import { Card } from '../../components/page.tsx';
import { Badge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Access, Details, type Info, textNamed } from './parts.tsx';

interface Input {
  name: string;
  schema: Record<string, unknown>;
  isRequired: boolean;
}

const INPUTS: Column<Input>[] = [
  {
    header: 'Name',
    cell: ({ name, schema: { description } }) => (
      <div className="package-name">
        <span className="mono">{name}</span>
        {typeof description === 'string' && <small>{description}</small>}
      </div>
    ),
  },
  {
    header: 'Type',
    cell: ({ schema: { type, enum: choices } }) =>
      [choices ?? type ?? 'any']
        .flat()
        .map((each) => textOrJson(each))
        .join(' | '),
  },
  {
    header: 'Default',
    cell: ({ schema, isRequired }) =>
      'default' in schema ? (
        <code>{JSON.stringify(schema.default)}</code>
      ) : (
        <span className="muted">{isRequired ? 'Required' : 'None'}</span>
      ),
  },
];

export function About({ info }: { info: Info }) {
  const readme = textNamed(info, 'readme');
  const { properties, required } = Object(info.input);
  const inputs = Object.entries(Object(properties)).map(([name, schema]) => ({
    name,
    schema: Object(schema),
    isRequired: [required].flat().includes(name),
  }));
  const evals = info.evals.map(({ suite, passed, score, stale, agents }) => [
    suite,
    <>
      <Badge tone={stale ? 'plain' : passed ? 'good' : 'bad'}>
        {stale ? 'of other content' : passed ? 'passed' : 'failed'}
      </Badge>
      {Math.round(score * 100)}% {agents.length > 0 ? `with ${agents.join(', ')}` : 'on recorded answers'}
    </>,
  ]);
  return (
    <div className="package-columns package-about">
      <div className="stack">
        {info.changelog && (
          <Card title={`New in ${info.version}`}>
            <Markdown text={info.changelog} />
          </Card>
        )}
        <Card title="Inputs" flush={inputs.length > 0}>
          {inputs.length > 0 ? (
            <Table label="Inputs" columns={INPUTS} rows={inputs} />
          ) : (
            <p className="muted">It declares none.</p>
          )}
        </Card>
        {readme && (
          <Card title="README">
            <Markdown text={readme} />
          </Card>
        )}
      </div>
      <div className="stack">
        <Access view={info} />
        {evals.length > 0 && (
          <Card title="Its author’s evals">
            <Details of={Object.fromEntries(evals)} />
          </Card>
        )}
      </div>
    </div>
  );
}
