import { createHmac, randomUUID, timingSafeEqual } from 'node:crypto';
import { CairnError } from '../core/errors.ts';
import type { Delivery, RoutineData } from './routine.ts';

const MAX_PAYLOAD_BYTES = 1024 * 1024;
const MAX_DEPTH = 100;

const HEADERS = {
  github: { signature: 'X-Hub-Signature-256', delivery: 'X-GitHub-Delivery', event: 'X-GitHub-Event' },
  api: { signature: 'X-Cairn-Signature-256', delivery: 'X-Cairn-Delivery', event: 'X-Cairn-Event' },
};

export interface WebhookRequest {
  headers: Headers | Record<string, string>;
  /** As it was sent, since the signature covers its bytes. */
  body: Uint8Array | string;
}

/** Nothing of a request is read before its signature holds. With no routine, it is refused as a bad signature is. */
export function readWebhook(request: WebhookRequest, kind: RoutineData['kind'], secret: string | undefined): Delivery {
  const headers = new Headers(request.headers);
  const names = HEADERS[kind];
  const body = Buffer.from(request.body);
  checkPayloadSize(body.length);
  if (secret === undefined || !isSigned(body, headers.get(names.signature), secret)) {
    throw new CairnError('BAD_SIGNATURE', 'The request does not have the signature of a routine of this name.', {
      hint: `Send sha256= and the hex HMAC-SHA256 of the body under the routine's secret, as ${HEADERS.api.signature} (GitHub: ${HEADERS.github.signature}).`,
    });
  }
  const id = headers.get(names.delivery) ?? (kind === 'api' ? randomUUID() : '');
  checkDeliveryId(id, names.delivery);
  return { id, event: headers.get(names.event) ?? undefined, payload: parse(body, headers) };
}

function isSigned(body: Buffer, signature: string | null, secret: string): boolean {
  const [, hex] = /^sha256=([\da-f]{64})$/i.exec(signature ?? '') ?? [];
  const expected = createHmac('sha256', secret).update(body).digest();
  return hex !== undefined && timingSafeEqual(Buffer.from(hex, 'hex'), expected);
}

function parse(body: Buffer, headers: Headers): unknown {
  const text = new TextDecoder().decode(body);
  // GitHub sends a form unless it is told otherwise, and curl calls any body a form.
  const isForm = headers.get('content-type')?.includes('x-www-form-urlencoded') && text.startsWith('payload=');
  try {
    return JSON.parse(isForm ? new URLSearchParams(text).get('payload')! : text);
  } catch {
    throw new CairnError('BAD_PAYLOAD', 'The body is not JSON.', { hint: 'Send the event as one JSON value.' });
  }
}

export function payloadText(payload: unknown): string {
  const text = JSON.stringify(nestedWithin(payload, MAX_DEPTH));
  checkPayloadSize(Buffer.byteLength(text));
  return text;
}

function nestedWithin(value: unknown, depth: number): unknown {
  if (depth < 0) {
    throw new CairnError('BAD_PAYLOAD', `The payload is nested more than ${MAX_DEPTH} deep.`, {
      hint: 'Send a flatter one.',
    });
  }
  if (typeof value === 'object' && value !== null)
    for (const inner of Object.values(value)) nestedWithin(inner, depth - 1);
  return value;
}

function checkPayloadSize(bytes: number): void {
  if (bytes <= MAX_PAYLOAD_BYTES) return;
  throw new CairnError('PAYLOAD_TOO_LARGE', `The payload has ${bytes} bytes, and may have ${MAX_PAYLOAD_BYTES}.`, {
    hint: 'Send an address or an id, and let the workflow fetch the rest.',
  });
}

export function checkDeliveryId(id: string, name: string): void {
  if (/^[!-~]{1,200}$/.test(id)) return;
  throw new CairnError('BAD_PAYLOAD', `${name} must be 1 to 200 ASCII characters with no space.`, {
    hint: 'Give each event an id of its own, and the same id when you send it again.',
  });
}
