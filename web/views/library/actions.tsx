import { Download, Play, RefreshCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'wouter';
import { address } from '../../api/client.ts';
import { useAction, useCan } from '../../api/hooks.ts';
import { Button, Dialog } from '../../components/form.tsx';
import { Confirm } from '../settings/parts.tsx';
import type { Info, Installed } from './parts.tsx';

/** It installs exactly the content that is on show. */
export function InstallButton(props: {
  info: Info;
  latest: Info | undefined;
  locked: Installed | undefined;
  pull: ReturnType<typeof useAction<'pull'>>;
}) {
  const {
    info: { name, version, hash },
    latest,
    locked,
    pull,
  } = props;
  const verb = !locked ? 'Install' : version === latest?.version ? 'Update to' : 'Switch to';
  return (
    <Button
      look="primary"
      icon={Download}
      isBusy={pull.isPending}
      onClick={() => pull.mutate({ spec: `${name}@${version}`, hash })}
    >
      {verb} {version}
    </Button>
  );
}

export function OwnActions({
  locked: { name, kind, status },
  update,
}: {
  locked: Installed;
  update: ReturnType<typeof useAction<'update'>>;
}) {
  const [canManage, canRun] = [useCan('packages'), useCan('run')];
  return (
    <>
      {canManage && <Remove name={name} />}
      {canManage && kind !== 'registry' && (
        <Button icon={RefreshCw} isBusy={update.isPending} onClick={() => update.mutate({ name })}>
          Update
        </Button>
      )}
      {canRun && status === 'installed' && (
        <Link className="button primary" href={address`/start?workflow=${name}`}>
          <Play /> Start a run
        </Link>
      )}
    </>
  );
}

function Remove({ name }: { name: string }) {
  const [isAsking, setAsking] = useState(false);
  const [, go] = useLocation();
  const remove = useAction('remove');
  const action = { ...remove, mutate: () => remove.mutate({ name }, { onSuccess: () => go('/library') }) };
  return (
    <>
      <Button look="danger" icon={Trash2} onClick={() => setAsking(true)}>
        Remove
      </Button>
      {isAsking && (
        <Dialog title={`Remove ${name}`} onClose={() => setAsking(false)}>
          <Confirm verb="Remove it" action={action} input={{ name }} close={() => setAsking(false)}>
            No new run can use it. Runs that have begun keep their version.
          </Confirm>
        </Dialog>
      )}
    </>
  );
}
