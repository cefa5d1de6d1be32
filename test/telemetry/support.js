import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';

/** A loopback collector. `answer(response)` may be replaced, and `spans()` has those that it accepted. */
export async function startCollector() {
  const requests = [];
  const collector = {
    requests,
    answer: (response) => response.end('{}'),
    /** A request that is given up on may still arrive, and is then sent again. */
    spans: () => [...new Map(collector.everySpan().map((span) => [span.spanId, span])).values()],
    everySpan: () =>
      requests
        .filter(({ response }) => response.writableEnded && response.statusCode === 200)
        .flatMap(({ text }) => JSON.parse(text).resourceSpans?.[0].scopeSpans[0].spans ?? [])
        .map((span) => ({ ...span, attributes: Object.fromEntries(span.attributes.map(toEntry)) })),
  };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const text = String(request.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body);
    requests.push({ path: request.url, headers: request.headers, text, response });
    collector.answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(collector, { url: `http://127.0.0.1:${server.address().port}` });
}

function toEntry({ key, value }) {
  return [key, 'intValue' in value ? Number(value.intValue) : Object.values(value)[0]];
}

/** On a busy machine, a run's last second may not be enough to send everything. */
export async function sendAll(harness) {
  await harness.reopen();
  await harness.sdk.telemetrySend();
}
