import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { toErrorData } from '../core/errors.ts';
import type { Drive } from '../engine/drive.ts';
import { Store } from '../operations/context.ts';
import type { BackgroundJob, BackgroundReply } from '../operations/detach.ts';
import { launch } from '../operations/launch.ts';
import { dedicate } from './dedicate.ts';

// The process of a run that nobody watches. Its parent sends one job and waits for one reply.
process.once('message', async (job: BackgroundJob) => {
  const store = new Store(job.store);
  try {
    const drive = await launch(job.launch, { store, dedicated: true });
    dedicate(drive, () => {});
    keepConsole(drive);
    await reply({});
    await drive.summary;
  } catch (error) {
    await reply({ error: toErrorData(error) });
  }
  await store.close();
  process.exit();
});

function reply(message: BackgroundReply): Promise<unknown> {
  return new Promise((resolve) => process.send!(message, resolve));
}

/** What the workflow prints would otherwise be lost, and for a plain script that is its answer. */
function keepConsole(drive: Drive): void {
  const write = (chunk: Buffer, _encoding: unknown, done: () => void) => {
    drive.pass.log(String(chunk).trimEnd());
    done();
  };
  globalThis.console = new Console(new Writable({ write }));
}
