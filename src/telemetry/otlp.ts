import { ownVersion } from '../workspace/shipped.ts';

export type Attributes = Record<string, string | number | boolean | undefined>;

interface SpanContext {
  traceId: string;
  spanId: string;
}

export interface Span extends SpanContext {
  parentSpanId?: string;
  link?: SpanContext;
  name: string;
  /** In epoch milliseconds. */
  startedAt: number;
  endedAt: number;
  errorType?: string;
  attributes: Attributes;
}

const KIND_INTERNAL = 1;
const STATUS_ERROR = 2;

/**
 * The body of an OTLP/HTTP request in its JSON encoding, where ids are hex, enums are numbers and 64-bit integers are
 * strings. The official exporter would add 27 MB to every install, for a feature that is off.
 */
export function toOtlp(spans: Span[], serviceName: string): object {
  const scope = { name: 'cairnflow', version: ownVersion() };
  const resource = { attributes: keyValues({ 'service.name': serviceName }) };
  return { resourceSpans: [{ resource, scopeSpans: [{ scope, spans: spans.map(encode) }] }] };
}

function encode({ link, startedAt, endedAt, errorType, attributes, ...names }: Span) {
  return {
    ...names,
    kind: KIND_INTERNAL,
    startTimeUnixNano: nanoseconds(startedAt),
    endTimeUnixNano: nanoseconds(Math.max(startedAt, endedAt)),
    attributes: keyValues({ ...attributes, 'error.type': errorType }),
    links: link && [link],
    status: errorType && { code: STATUS_ERROR },
  };
}

function keyValues(attributes: Attributes) {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: typed(key, value) },
  );
}

function typed(key: string, value: string | number | boolean) {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  // An attribute keeps one type, also when a cost is a whole number of dollars.
  return key.endsWith('_usd') ? { doubleValue: value } : { intValue: String(Math.round(value)) };
}

function nanoseconds(ms: number): string {
  return `${Math.round(ms)}000000`;
}
