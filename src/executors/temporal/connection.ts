import { readFileSync } from 'node:fs';
import type { Environment } from '../../agents/agent.ts';
import { badUsage, CairnError, hasCode } from '../../core/errors.ts';

const PACKAGES = '@temporalio/client @temporalio/worker @temporalio/activity';

export async function withSdk<T>(loading: Promise<T>): Promise<T> {
  return loading.catch((cause: unknown) => {
    if (!hasCode(cause, 'ERR_MODULE_NOT_FOUND')) throw cause;
    throw new CairnError('TEMPORAL_MISSING', "Steps on workers need Temporal's SDK, which is not installed.", {
      hint: `Install it beside Cairn: \`npm install ${PACKAGES}\`, with --global if Cairn is. The standalone executable cannot use it, so install Cairn from its npm package.`,
      cause,
    });
  });
}

/** From the variables that Temporal's own tools read. */
export function connectionOptions(address: string, env: Environment) {
  if (!/^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?$/i.test(address))
    throw badUsage(`"${address}" is no address of a Temporal server.`, 'Give HOST:PORT, such as localhost:7233.');
  const [ca, crt, key] = ['SERVER_CA_CERT', 'CLIENT_CERT', 'CLIENT_KEY'].map((name) =>
    fileIn(`TEMPORAL_TLS_${name}_PATH`, env),
  );
  if (!crt !== !key) {
    throw badUsage(
      'A client certificate needs its key, and a key its certificate.',
      'Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.',
    );
  }
  const apiKey = env.TEMPORAL_API_KEY || undefined;
  const serverNameOverride = env.TEMPORAL_TLS_SERVER_NAME || undefined;
  const isSecure = env.TEMPORAL_TLS
    ? !/^(?:false|0)$/i.test(env.TEMPORAL_TLS)
    : apiKey || ca || crt || serverNameOverride;
  const tls = { serverNameOverride, serverRootCACertificate: ca, clientCertPair: crt && key && { crt, key } };
  return { address, apiKey, tls: isSecure ? tls : false };
}

function fileIn(variable: string, env: Environment): Buffer | undefined {
  const path = env[variable];
  try {
    return path ? readFileSync(path) : undefined;
  } catch (error) {
    throw badUsage(`${variable} names ${path}, which cannot be read (${Object(error).code}).`, 'Mend the variable.');
  }
}
