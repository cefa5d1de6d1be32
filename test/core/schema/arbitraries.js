import fc from 'fast-check';

const KEYS = ['a', 'value', 'done', 'score', 'error', 'kind', 'constructor', 'two words', 'a/b~%'];

const numbers = fc
  .record({
    type: fc.constantFrom('integer', 'number'),
    low: fc.integer({ min: -50, max: 50 }),
    lowKeyword: fc.constantFrom('minimum', 'exclusiveMinimum', undefined),
    highKeyword: fc.constantFrom('maximum', 'exclusiveMaximum', undefined),
    multipleOf: fc.constantFrom(undefined, 0.1, 0.25, 3),
  })
  .map(({ type, low, lowKeyword, highKeyword, multipleOf }) => ({
    type,
    multipleOf,
    ...(lowKeyword && { [lowKeyword]: low }),
    ...(highKeyword && { [highKeyword]: low + 10 }),
  }));

/** Satisfiable schemas. With `lossless`, only the keywords that survive `toStrict`. */
export function schemas({ lossless = false } = {}) {
  const leaves = [
    fc.constantFrom(
      { type: 'string' },
      { type: 'boolean' },
      { type: ['string', 'null'] },
      { type: ['integer', 'boolean'] },
      { enum: ['low', 'high', 3, null] },
      { const: 'only' },
      { type: 'string', pattern: '^[A-Z]{2}-\\d+$' },
      { $ref: '#/$defs/tree' },
    ),
    fc.constantFrom('date-time', 'date', 'time', 'email', 'uuid', 'ipv6').map((format) => ({ type: 'string', format })),
    numbers,
  ];
  if (!lossless) {
    leaves.push(
      fc
        .tuple(fc.nat(60), fc.nat(20))
        .map(([min, more]) => ({ type: 'string', minLength: min, maxLength: min + more })),
      fc.constantFrom(
        {},
        { type: 'string', pattern: '^[a-f0-9]+$', minLength: 40, maxLength: 40 },
        { type: 'array', items: { enum: [1, 2, 3] }, uniqueItems: true, minItems: 3 },
        { type: 'array', items: { type: 'string' }, uniqueItems: true, minItems: 12 },
        { oneOf: [{ type: 'integer' }, { type: 'number', minimum: 0, maximum: 1 }] },
      ),
    );
  }
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof({ maxDepth: 3 }, fc.oneof(...leaves), tie('object'), tie('object'), tie('other')),
    object: fc
      .tuple(fc.uniqueArray(fc.tuple(fc.constantFrom(...KEYS), tie('node'), fc.boolean()), uniqueKeys), fc.boolean())
      .map(([fields, isClosed]) => ({
        type: 'object',
        properties: Object.fromEntries(fields),
        required: fields.filter(([, , isRequired]) => isRequired).map(([key]) => key),
        additionalProperties: isClosed ? false : undefined,
      })),
    other: fc.tuple(tie('node'), tie('node'), fc.nat(3)).chain(([a, b, minItems]) =>
      fc.constantFrom(
        { type: 'array', items: a, minItems },
        { anyOf: [a, b] },
        { oneOf: [tagged('x', a), tagged('y', b)] },
        { allOf: [tagged('x', a), { properties: { extra: b } }] },
        ...(lossless
          ? []
          : [
              { type: 'array', prefixItems: [a, b], items: false, minItems: 2 },
              { type: 'array', items: [a, b], additionalItems: false },
              { type: 'object', additionalProperties: a, minProperties: minItems },
            ]),
      ),
    ),
  }));
  return node.map((schema) => ({ ...schema, $defs: { tree } }));
}

const uniqueKeys = { selector: ([key]) => key, minLength: 1, maxLength: 4 };

const tree = {
  type: 'object',
  properties: { label: { type: 'string' }, children: { type: 'array', items: { $ref: '#/$defs/tree' } } },
  required: ['children'],
};

function tagged(kind, body) {
  return { type: 'object', properties: { body, kind: { const: kind } }, required: ['kind'] };
}
