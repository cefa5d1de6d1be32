import { KeyRound, Lock, Trash2 } from 'lucide-react';
import type { TokenRecord } from '../../../src/journal/tokens.ts';
import type { Right } from '../../../src/operations/context.ts';
import { useAction, useOperation, useSession } from '../../api/hooks.ts';
import { Button, Checkbox, Field, Form } from '../../components/form.tsx';
import { Card } from '../../components/page.tsx';
import { Empty, ErrorNotice, Loaded } from '../../components/states.tsx';
import { Badge } from '../../components/status.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Time } from '../../components/time.tsx';
import { Confirm, Opener, ShownOnce, textOf } from './parts.tsx';

const RIGHTS: Record<Right, string> = {
  read: 'See runs, prompts, results and logs. It comes with every right but report.',
  approve: 'Settle gates, questions and budgets.',
  run: 'Start, resume and cancel runs, and change schedules and the board.',
  report: 'Send summaries of runs to Insights.',
  packages: 'Install and publish packages with the server’s npm login. An installed package can run any code.',
  tokens: 'Make and revoke tokens.',
};

const COLUMNS: Column<TokenRecord>[] = [
  { header: 'Name', cell: ({ name }) => <strong>{name}</strong> },
  {
    header: 'Rights',
    cell: ({ rights }) => (
      <div className="row">
        {rights.map((right) => (
          <Badge key={right} tone={right === 'packages' || right === 'tokens' ? 'warn' : 'plain'}>
            {right}
          </Badge>
        ))}
      </div>
    ),
  },
  { header: 'Created', optional: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
  {
    header: 'Actions',
    numeric: true,
    cell: ({ name }) => (
      <div className="row-buttons">
        <Opener icon={Trash2} title={`Revoke ${name}`}>
          {(close) => <Revoke name={name} close={close} />}
        </Opener>
      </div>
    ),
  },
];

export function Tokens() {
  const refusal = (
    <Card>
      <Empty icon={Lock} title="Your token cannot manage tokens">
        That takes the right <code>tokens</code>, which the server’s own token has. In the project’s folder,{' '}
        <code>cairn token</code> needs none.
      </Empty>
    </Card>
  );
  return (
    <Loaded query={useSession()}>
      {({ caller: { rights } }) => (rights.includes('tokens') ? <List rights={rights} /> : refusal)}
    </Loaded>
  );
}

function List({ rights }: { rights: readonly Right[] }) {
  const nothing = (
    <Empty icon={KeyRound} title="No named tokens">
      Give each person or program its own, so that decisions carry a name and access can be ended.
    </Empty>
  );
  return (
    <Card
      title="Access to this server"
      flush
      actions={<Opener title="New token">{(close) => <Create rights={rights} close={close} />}</Opener>}
    >
      <Loaded query={useOperation('tokenList', {})}>
        {(rows) =>
          rows.length > 0 ? <Table label="Tokens" columns={COLUMNS} rows={rows} keyOf={({ name }) => name} /> : nothing
        }
      </Loaded>
    </Card>
  );
}

function Create({ rights, close }: { rights: readonly Right[]; close(): void }) {
  const create = useAction('tokenCreate');
  if (create.data) {
    return (
      <ShownOnce secret={create.data.token} close={close}>
        “{create.data.name}” may {create.data.rights.join(', ')}.
      </ShownOnce>
    );
  }
  return (
    <Form
      onSubmit={(fields) =>
        create.mutate({ name: textOf(fields, 'name') ?? '', can: fields.getAll('can').map(String) })
      }
    >
      <Field label="Name" hint="Its decisions are recorded under this name.">
        <input name="name" required maxLength={100} />
      </Field>
      {rights.map((right) => (
        <Checkbox
          key={right}
          name="can"
          value={right}
          label={right}
          hint={RIGHTS[right]}
          defaultChecked={right === 'read'}
        />
      ))}
      <ErrorNotice error={create.error} />
      <Button type="submit" look="primary" isBusy={create.isPending}>
        Create the token
      </Button>
    </Form>
  );
}

function Revoke({ name, close }: { name: string; close(): void }) {
  const isOwn = useSession().data?.caller.name === name;
  return (
    <Confirm verb="Revoke" action={useAction('tokenRevoke')} input={{ name }} close={close}>
      {isOwn ? 'You are signed in with this token, and will be signed out.' : 'Whoever holds it loses access at once.'}
    </Confirm>
  );
}
