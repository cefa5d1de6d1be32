import { setTimeout as pause } from 'node:timers/promises';
import { toErrorData } from '../../core/errors.ts';
import type { Drive } from '../../engine/drive.ts';
import { Courier } from '../../telemetry/courier.ts';
import { type Destination, destinationsOf } from '../../telemetry/settings.ts';
import type { Store } from '../context.ts';

const SEND_EVERY_MS = 5_000;

/** Reads the settings, before a workflow's code can change the environment. Gives what sends a run as it is driven. */
export function follower(store: Store): (drive: Drive, afterSeq: number) => void {
  let destinations: Destination[] = [];
  try {
    destinations = destinationsOf(store);
  } catch (error) {
    complain(`Telemetry is not sent: ${toErrorData(error).message} \`cairn telemetry status\` says more.`);
  }
  return (drive, afterSeq) => {
    for (const destination of destinations) {
      const later = 'A later run or `cairn telemetry send` sends what is left.';
      store.closeAfter(
        follow(destination, drive, afterSeq, store).catch((error: unknown) =>
          complain(`Telemetry: ${destination.url} ${toErrorData(error).message}. ${later}`),
        ),
      );
    }
  };
}

async function follow(destination: Destination, drive: Drive, afterSeq: number, store: Store): Promise<void> {
  const courier = new Courier(destination, await store.journal(), store.env);
  const deliver = () => courier.deliver(drive.run);
  const ended = new AbortController();
  const onEnd = () => {
    ended.abort();
    courier.patience.hurry();
  };
  drive.summary.then(onEnd, onEnd);
  await courier.outbox.add(drive.run, afterSeq);

  // A timer that held the process would hide a workflow that is stuck.
  const goesOnFor = (ms: number) => pause(ms, true, { signal: ended.signal, ref: false }).catch(() => false);
  for (let waitMs = SEND_EVERY_MS; await goesOnFor(waitMs);) {
    waitMs = await deliver().then(
      () => SEND_EVERY_MS,
      () => waitMs * 2,
    );
  }
  await deliver();
}

function complain(line: string): void {
  process.stderr.write(`${line.replace(/\p{Cc}/gu, ' ')}\n`);
}
