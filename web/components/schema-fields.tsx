import { textOrJson } from '../../src/core/text.ts';
import { Checkbox, Field } from './form.tsx';
import { Ticked } from './states.tsx';

/** What a form can use of a JSON Schema. The server checks the rest. */
interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  minimum?: number;
  maximum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
}

interface Entry {
  name: string;
  schema: Schema;
  isRequired: boolean;
}

/** A field for each property of an object, or one field called `name` for any other value. */
export function SchemaFields({ schema, name }: { schema: unknown; name: string }) {
  return entriesOf(Object(schema), name).map((entry) => <SchemaField key={entry.name} {...entry} />);
}

/** The value in those fields. One that is left empty is left out, so that its default holds. */
export function readFields(given: unknown, name: string, fields: FormData): unknown {
  const schema: Schema = Object(given);
  const values = entriesOf(schema, name).map((entry) => [entry.name, valueOf(entry, fields)] as const);
  return schema.properties ? Object.fromEntries(values) : values[0]![1];
}

function entriesOf(schema: Schema, name: string): Entry[] {
  const { properties, required = [] } = schema;
  if (!properties) {
    const isRequired = Boolean(schema.type ?? schema.enum) && !('default' in schema);
    // A lone box that is left alone would answer no.
    return [{ name, schema: schema.type === 'boolean' ? { enum: [true, false], ...schema } : schema, isRequired }];
  }
  return Object.entries(properties).map(([key, each]) => ({
    name: key,
    schema: Object(each),
    isRequired: required.includes(key) && !('default' in Object(each)),
  }));
}

function controlOf({ type, items, enum: choices }: Schema) {
  if (choices) return 'choice';
  if (type === 'array' && items?.type === 'string') return 'lines';
  if (type === 'string' || type === 'boolean') return type;
  return type === 'integer' || type === 'number' ? 'number' : 'json';
}

/** Apart from the form's other fields, and from the properties of a form element. */
const fieldName = (name: string) => `value.${name}`;

function SchemaField({ name, schema, isRequired }: Entry) {
  const control = controlOf(schema);
  const advice = control === 'lines' ? 'One on each line.' : control === 'json' && schema.type ? 'As JSON.' : '';
  const about = [schema.description, advice].filter(Boolean).join(' ');
  const hint = about && <Ticked text={about} />;
  const title = schema.title ?? name;
  if (control === 'boolean')
    return <Checkbox label={title} hint={hint} name={fieldName(name)} defaultChecked={schema.default === true} />;

  const usual =
    control === 'lines' && Array.isArray(schema.default) ? schema.default.join('\n') : textOrJson(schema.default);
  const shared = { name: fieldName(name), required: isRequired };
  const label = isRequired ? (
    <>
      {title} <small aria-hidden>required</small>
    </>
  ) : (
    title
  );
  return (
    <Field label={label} hint={hint}>
      {control === 'choice' ? (
        <select {...shared} defaultValue={JSON.stringify(schema.default) ?? ''}>
          {!('default' in schema) && <option value="">{isRequired ? 'Choose…' : 'Not set'}</option>}
          {schema.enum!.map((choice, index) => (
            <option key={index} value={JSON.stringify(choice)}>
              {choice === true ? 'Yes' : choice === false ? 'No' : textOrJson(choice)}
            </option>
          ))}
        </select>
      ) : control === 'number' ? (
        <input
          {...shared}
          type="number"
          placeholder={usual}
          min={schema.minimum}
          max={schema.maximum}
          step={schema.type === 'integer' ? 1 : 'any'}
        />
      ) : (
        <textarea {...shared} rows={1} placeholder={usual} className={control === 'string' ? undefined : 'mono'} />
      )}
    </Field>
  );
}

function valueOf({ name, schema, isRequired }: Entry, fields: FormData): unknown {
  const control = controlOf(schema);
  const text = String(fields.get(fieldName(name)) ?? '');
  if (control === 'boolean') return text !== '' || (isRequired || schema.default === true ? false : undefined);
  if (text.trim() === '') return undefined;
  if (control === 'string') return text;
  if (control === 'number') return Number(text);
  if (control === 'lines') return text.split('\n').flatMap((line) => line.trim() || []);
  try {
    return JSON.parse(text);
  } catch {
    // If a text will not do, the server says what would.
    return text;
  }
}
