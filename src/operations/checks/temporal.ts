import { formatDuration } from '../../core/duration.ts';
import type { Project } from '../../core/project.ts';
import { Exchange } from '../../executors/temporal/exchange.ts';
import { Server } from '../../executors/temporal/server.ts';
import { Repository } from '../../workspace/repository.ts';
import type { Check } from '../doctor.ts';
import { settingsOf } from '../temporal/settings.ts';
import { check, failedCheck, type Finding } from './check.ts';

/** The server, the git remote, and who polls each queue: the default one, those `named`, and those that have workers. */
export async function checkTemporal(address: string, project: Project, named: string[]): Promise<Check[]> {
  const settings = settingsOf(address, project);
  const remote = await check('remote', () => checkRemote(settings.remote, project));
  let server: Server;
  try {
    server = await Server.open(settings, project.env);
  } catch (error) {
    return [failedCheck('temporal', error), remote];
  }
  const needed = [settings.queue, ...named].filter((queue) => queue !== 'local');
  const queues = [...new Set([...needed, ...(await server.queues())])];
  const found = await Promise.all(queues.map((queue) => check(`queue ${queue}`, () => checkQueue(queue, server))));
  await server.close();
  return [
    { name: 'temporal', status: 'ok', detail: `${address}, namespace ${settings.namespace}` },
    remote,
    ...found.filter(({ status }, index) => status === 'ok' || needed.includes(queues[index]!)),
  ];
}

async function checkRemote(remote: string, { cwd, env }: Project): Promise<Finding> {
  const exchange = new Exchange(await Repository.find(cwd, env), remote);
  const url = await exchange.url();
  await exchange.list('refs/cairn');
  return { status: 'ok', detail: `${remote}, at ${url}, can be read.` };
}

async function checkQueue(queue: string, server: Server): Promise<Finding> {
  const pollers = (await server.pollers(queue)).sort((a, b) => a.name.localeCompare(b.name));
  const lines = pollers.map(({ name, agoMs }) => `${name} asked for work ${formatDuration(agoMs)} ago.`);
  if (lines.length > 0) return { status: 'ok', detail: lines.join('\n') };
  const fix = `In a clone of the project: \`cairn worker --temporal ${server.where.address} --queue ${queue}\`.`;
  return { status: 'warning', detail: 'No worker has asked for work in five minutes, so its steps would wait.', fix };
}
