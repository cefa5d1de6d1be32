import { Checkbox, Field } from '../../components/form.tsx';

const AGENTS = ['claude', 'codex', 'copilot', 'opencode', 'pi', 'gemini'];
const NUMBERS = { concurrency: 'At once', maxAgents: 'Most agent calls', maxCost: 'Most cost, in USD' };

/** The options of a run. Those left empty keep their default, or what the run had. */
export function OptionFields({ isSimulated = false }: { isSimulated?: boolean }) {
  return (
    <>
      <Checkbox
        name="mock"
        label="Simulate the agents"
        hint="It costs nothing. Commands and functions still run."
        defaultChecked={isSimulated}
      />
      <details className="more">
        <summary>Agent and limits</summary>
        <div className="options">
          <Field label="Agent">
            <input name="agent" list="agents" autoComplete="off" />
          </Field>
          <Field label="Model">
            <input name="model" />
          </Field>
          {Object.entries(NUMBERS).map(([name, label]) => (
            <Field key={name} label={label}>
              <input
                name={name}
                type="number"
                min={name === 'concurrency' ? 1 : 0}
                step={name === 'maxCost' ? 'any' : 1}
              />
            </Field>
          ))}
        </div>
        <datalist id="agents">
          {AGENTS.map((agent) => (
            <option key={agent}>{agent}</option>
          ))}
        </datalist>
      </details>
    </>
  );
}

export function readOptions(fields: FormData, wasSimulated = false) {
  const text = (name: string) => String(fields.get(name)).trim() || undefined;
  const numbers = Object.keys(NUMBERS).map((name) => [name, text(name) && Number(text(name))]);
  const mock = fields.has('mock');
  return {
    ...(Object.fromEntries(numbers) as Partial<Record<keyof typeof NUMBERS, number>>),
    agent: text('agent'),
    model: text('model'),
    mock: mock === wasSimulated ? undefined : mock,
  };
}
