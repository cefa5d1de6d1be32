import type { OperationName, ResultOf } from '../../operations/index.ts';
import type { Command, Detour } from '../commands.ts';
import { table } from '../table.ts';
import { jsonLine, printable, writeErr } from '../terminal.ts';

type Name = Extract<OperationName, 'serve' | 'ui' | 'events' | `token${string}`>;
type Extension = Pick<Command, 'flags' | 'through'>;

const text = (description: string) => ({ type: 'string', description }) as const;

const PORT_FLAGS = {
  port: {
    type: 'integer',
    minimum: 0,
    description: 'Attach the HTTP API, and stay while the run waits. 0 picks a port.',
  },
  sessionFile: text("Write the API's address and token to this file."),
} as const;

const CONNECTION_FLAGS = {
  url: text('Ask the server at this address, and not this project.'),
  token: text("That server's token."),
  sessionFile: text('Take both from the file that `run --session-file` wrote.'),
  runId: text('The run there (default: the one that it is attached to).'),
};
const SOURCE = { source: text('With --url: where the decision comes from (default cli).') };
const STEP = { step: text('With --url: the step, by key or label.') };
const DECISION_FLAGS = { ...STEP, actor: text('With --url: who decides.'), note: text('With --url: why.'), ...SOURCE };

/** For `run`. */
export const attachable: Extension = {
  flags: PORT_FLAGS,
  through: ({ port, sessionFile }) =>
    port === undefined && sessionFile === undefined ? undefined : import('../attach.ts').then(({ attach }) => attach),
};

/** For a command that may be sent to a server. */
function remote(own: Command['flags']): Extension {
  return {
    flags: { ...CONNECTION_FLAGS, ...own },
    through({ url, token, sessionFile, runId, run }) {
      // A run that is named in the usual way is this project's, whatever the shell has set.
      const fromShell =
        run === undefined ? process.env.CAIRN_URL || process.env.WFM_RUNNER_URL || undefined : undefined;
      const isRemote = (url ?? token ?? sessionFile ?? runId ?? fromShell) !== undefined;
      return isRemote ? import('../client.ts').then(({ askServer }) => askServer) : undefined;
    },
  };
}

export const sendable = {
  approve: remote(SOURCE),
  reject: remote(SOURCE),
  resume: remote(DECISION_FLAGS),
  cancel: remote(DECISION_FLAGS),
  status: remote(STEP),
  logs: remote({ limit: text('With --url: how many lines.'), cursor: text('With --url: where to go on.') }),
};

const serveUntilStopped: Detour = async ({ name, input: { open = name === 'ui', ...input } }, { store }, carryOut) => {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stop.abort());
  const { serve } = await import('../../server/serve.ts');
  const onLine = (line: string) => void writeErr(`${printable(line)}\n`);
  return carryOut(input, {
    store,
    signal: stop.signal,
    serve: (...given) => serve(...given, onLine),
    onPage(page) {
      if (!open) return;
      import('../browser.ts')
        .then(({ openInBrowser }) => openInBrowser(page))
        .catch(() => onLine('No browser could be started. Open the address yourself.'));
    },
  });
};

export const servingCommands: { [Each in Name]: Command<ResultOf<Each>> } = {
  serve: {
    examples: ['serve', 'serve --port 0 --json', 'serve --allow-host cairn.example.com'],
    through: async () => serveUntilStopped,
    render: ({ url, token }) => `Serving ${url} (token ${token})`,
  },
  ui: {
    examples: ['ui', 'ui last', 'ui --no-open --port 0'],
    flags: { open: { type: 'boolean', description: 'Open it in the browser.' } },
    through: async () => serveUntilStopped,
    render: ({ url }) => url,
    remark: () => 'Whoever has this address can start and approve runs. Ctrl-C stops the server, and runs go on.',
  },
  events: {
    ...remote({}),
    examples: ['events last --since 40', 'events --session-file session.json'],
    render: (page) => jsonLine(page),
  },
  tokenCreate: {
    words: 'token create',
    examples: ['token create dashboard', 'token create ci --can run,approve'],
    render: ({ token }) => token,
    remark: ({ name, rights }) => printable(`"${name}" may ${rights.join(', ')}. The token is not shown again.`),
  },
  tokenList: {
    words: 'token list',
    examples: ['token list'],
    render(tokens, paint) {
      const rows = tokens.map(({ name, rights, createdAt }) => ({ name, may: rights.join(', '), created: createdAt }));
      return table(rows, paint) || 'No tokens. `cairn token create NAME` makes one.';
    },
  },
  tokenRevoke: {
    words: 'token revoke',
    examples: ['token revoke ci'],
    render: ({ name }) => printable(`Revoked "${name}".`),
  },
};
