import { CairnError } from '../../core/errors.ts';
import type { Path } from '../../core/schema/values.ts';
import { didYouMean } from '../../core/suggest.ts';
import { compileExpression, type Expression, type Reference } from './expressions.ts';
import type { Graph } from './model.ts';
import type { Node, Reading } from './plan.ts';
import type { Report } from './problems.ts';
import { noSuchStepAmong } from './step-names.ts';
import { compileTemplate, OPENING, type Template } from './templates.ts';

/** Where an expression stands, which decides what it may read. */
export interface Standpoint {
  node?: Node;
  /** Beside those that every expression has. */
  variables: readonly string[];
  /** Is added to. */
  reading: Reading;
  report: Report;
}

/** For the steps of a block: the graph around it, and where in that it stands. */
export interface Outer {
  references: References;
  standpoint: Standpoint;
}

const EVERYWHERE = ['inputs', 'steps', 'earlier', 'env', 'workflow'];
const RESULT_FIELDS = ['output', 'status', 'error'];
const BROKEN: Expression = { references: [], evaluate: () => null };

const ONLY_IN: Record<string, string> = {
  item: 'a step with `forEach`, and not in its `if`',
  index: 'a step with `forEach`, and not in its `if`',
  self: '`output`, `until`, `check` and `confirm`',
};

/** Compiles a graph's templates, and checks what they refer to. */
export class References {
  readonly #graph: Partial<Graph>;
  readonly #nodes: Map<string, Node | undefined>;
  readonly #compiled = new Map<string, Expression>();
  readonly #outer: Outer | undefined;
  readonly #noSuchStep: (id: string) => string;

  /** A step that is too broken to have a node is still known by its id. */
  constructor(graph: Partial<Graph>, nodes: Map<string, Node | undefined>, outer?: Outer) {
    this.#outer = outer;
    this.#graph = graph;
    this.#nodes = nodes;
    this.#noSuchStep = noSuchStepAmong(nodes);
  }

  template(value: unknown, path: Path, standpoint: Standpoint): Template {
    return compileTemplate(value, path, (source, at) => {
      const report = (message: string) =>
        standpoint.report(at, message, { quote: typeof source === 'string' ? source : OPENING });
      try {
        if (typeof source !== 'string') throw source;
        const expression = this.#compiled.get(source) ?? compileExpression(source);
        this.#compiled.set(source, expression);
        for (const reference of expression.references) this.#follow(reference, standpoint, report);
        return expression;
      } catch (error) {
        if (!(error instanceof CairnError)) throw error;
        report(error.message);
        return BROKEN;
      }
    });
  }

  step(id: string, report: (message: string) => void): Node | undefined {
    if (!this.#nodes.has(id)) report(this.#noSuchStep(id));
    return this.#nodes.get(id);
  }

  #follow(reference: Reference, { node, variables, reading }: Standpoint, report: (message: string) => void): void {
    const [variable, name, field] = reference;
    reading.variables.add(variable);
    const isOwn =
      variable === 'steps' ? this.#nodes.has(name!) : variable === 'earlier' || variables.includes(variable);
    if (this.#outer && !isOwn) return this.#outer.references.#follow(reference, this.#outer.standpoint, report);
    if (!EVERYWHERE.includes(variable) && !variables.includes(variable))
      return report(`\`${variable}\` exists only in ${ONLY_IN[variable] ?? 'a step'}.`);
    if (variable === 'self' && name !== undefined) return checkField(node!, name, false, report);
    if (variable === 'inputs' && name !== undefined) return this.#checkInput(name, report);
    if (variable !== 'steps') return;

    if (name === undefined)
      return report('Name one step, as in `steps.plan.output`. `earlier` has the outputs of all.');
    const target = this.step(name, report);
    if (!target) return;
    if (target === node) return report('A step cannot read itself through `steps`. Use `self` or `previous`.');
    reading.steps.add(target);
    if (field === 'change' && (target.control.isolation || target.action.step.edits)) return;
    if (field === 'change') return report(`Step "${name}" has no change. Give it \`isolation: worktree\`.`);
    if (field !== undefined) checkField(target, field, target.control.forEach !== undefined, report);
  }

  #checkInput(name: string, report: (message: string) => void): void {
    const { inputs = {}, looseInputs } = this.#graph;
    if (looseInputs || Object.hasOwn(inputs, name)) return;
    report(`There is no input "${name}". ${didYouMean(name, Object.keys(inputs))}Declare it under \`inputs\`.`);
  }
}

function checkField({ id, action }: Node, field: string, isList: boolean, report: (message: string) => void): void {
  const fields = [...RESULT_FIELDS, ...(isList ? [] : (action.kind.gives ?? []))];
  if (!fields.includes(field))
    report(`Step "${id}" has no \`${field}\`. ${didYouMean(field, fields)}It has ${fields.join(', ')}.`);
}
