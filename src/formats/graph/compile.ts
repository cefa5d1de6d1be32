import { dirname, resolve } from 'node:path';
import { isRecord } from '../../core/json.ts';
import type { Path } from '../../core/schema/values.ts';
import type { PlannedCall } from '../../core/workflow.ts';
import { compileInputs } from './inputs.ts';
import type { Preparation } from './kind.ts';
import { link } from './link.ts';
import type { Graph, TranslationContext } from './model.ts';
import type { Node, Plan, PlannedAction } from './plan.ts';
import { type Locate, placesIn } from './positions.ts';
import { explain, type Report } from './problems.ts';
import { type ReadStep, readStep } from './read-step.ts';
import { type Outer, References, type Standpoint } from './references.ts';
import { CHECK_SCHEMAS, graphSchema, STEP_SCHEMAS } from './schema.ts';
import { keepFitting } from './shape.ts';
import { expression, hasExpression, isOneExpression, type Template } from './templates.ts';

const IN_STEP = ['feedback', 'previous', 'attempt', 'round'];

/** Checks a graph, reporting all that is wrong with it. The plan may be run only if nothing is. */
export function compile(data: Record<string, unknown>, context: TranslationContext, locate: Locate): Plan {
  return new Compiler(data, context, locate).compile();
}

class Compiler {
  readonly #context: TranslationContext;
  readonly #locate: Locate;
  readonly #graph: Partial<Graph>;
  readonly #byId = new Map<string, Node | undefined>();
  readonly #references: References;
  readonly #calls = new Map<string, PlannedCall>();
  readonly #children = new Map<string, Path>();

  constructor(data: Record<string, unknown>, context: TranslationContext, locate: Locate, outer?: Outer) {
    this.#context = context;
    this.#locate = locate;
    // Keys that begin with x- are a place for anchors.
    const known = Object.fromEntries(Object.entries(data).filter(([key]) => !key.startsWith('x-')));
    this.#graph = keepFitting<Graph>(graphSchema, known, context.report);
    this.#references = new References(this.#graph, this.#byId, outer);
  }

  compile(): Plan {
    const { report } = this.#context;
    const { steps = [], ...graph } = this.#graph;
    const read = steps.flatMap((step, index) => this.#read(step, index) ?? []);
    for (const { node, isWhole } of read) this.#compileStep(node, isWhole);
    const nodes = read.map(({ node }) => node);
    link(nodes, this.#references, report);

    const reading = { variables: new Set<string>(), steps: new Set<Node>() };
    const render = this.#references.template(graph.outputs, ['outputs'], { variables: [], reading, report });
    return {
      graph,
      inputs: compileInputs(graph, report),
      nodes,
      outputs: graph.outputs === undefined ? undefined : { render, reading },
      calls: [...this.#calls.values()],
      children: this.#children,
    };
  }

  #read(given: unknown, index: number): { node: Node; isWhole: boolean } | undefined {
    const report = this.#reportAt(['steps', index]);
    const read = readStep(given, STEP_SCHEMAS, report);
    const id = isRecord(given) && typeof given.id === 'string' ? given.id : undefined;
    const reading = { variables: new Set<string>(), steps: new Set<Node>() };
    const node = read && {
      id: id ?? '',
      index,
      control: read.control,
      action: read.action,
      reading,
      needs: [],
      followers: [],
    };
    if (id !== undefined && this.#byId.has(id)) report(['id'], `There is a step "${id}" already.`);
    else if (id !== undefined) this.#byId.set(id, node);
    return node && { node, isWhole: read.isWhole };
  }

  #compileStep(node: Node, isWhole: boolean): void {
    const { control, reading } = node;
    const path = ['steps', node.index];
    const report = this.#reportAt(path);
    const outer: Standpoint = { node, reading, report, variables: IN_STEP };
    const inner = control.forEach === undefined ? outer : { ...outer, variables: [...IN_STEP, 'item', 'index'] };
    const after = { ...inner, variables: [...inner.variables, 'self'] };

    if (isWhole) this.#compileAction(node.action, path, inner);
    node.if = this.#formula(control.if, 'if', outer);
    node.forEach = this.#formula(control.forEach, 'forEach', outer);
    node.until = this.#formula(control.until, 'until', after);
    if (control.output !== undefined) node.output = this.#references.template(control.output, ['output'], after);
    if (control.confirm) {
      const proposal = control.confirm === true ? expression('self.output') : control.confirm;
      node.confirm = this.#references.template(proposal, ['confirm'], after);
    }
    if (control.concurrency && !node.forEach)
      report(['concurrency'], 'It limits the items of `forEach`, and this step has none.', { atKey: true });
    if (node.action.step.once && node.action.step.retries)
      report(['retries'], 'A step that runs `once` cannot have retries.');
    for (const field of ['timeout', 'silence', 'sleep']) {
      const ms = Number(node.action.step[field]);
      if (ms > 0) report([field], `With no unit this is ${ms}ms. For seconds, write ${ms}s.`, { severity: 'warning' });
    }
    if (control.check === undefined || (node.action.kind.checksFirst && typeof control.check === 'string')) return;

    const reportCheck = this.#reportAt([...path, 'check']);
    const given = typeof control.check === 'string' ? { agent: control.check } : control.check;
    const check: ReadStep | undefined = readStep(given, CHECK_SCHEMAS, reportCheck);
    node.check = check?.action;
    if (check?.isWhole) this.#compileAction(check.action, [...path, 'check'], { ...after, report: reportCheck });
  }

  /** A field that is always an expression, and so may leave out the braces. */
  #formula(given: unknown, field: string, standpoint: Standpoint): Template | undefined {
    if (given === undefined) return undefined;
    const source = typeof given === 'string' && !hasExpression(given) ? expression(given) : given;
    if (typeof source === 'string' && !isOneExpression(source.trim()))
      standpoint.report([field], `\`${field}\` is one expression. Put all of it inside the braces.`);
    return this.#references.template(typeof source === 'string' ? source.trim() : source, [field], standpoint);
  }

  #compileAction(action: PlannedAction, path: Path, standpoint: Standpoint): void {
    const { kind } = action;
    const included = new Map<unknown, { file: string; text: string }>();
    if (kind.prepare)
      Object.assign(action.step, kind.prepare(action.step, this.#preparation(path, standpoint, included)));
    const report: Report = (at, message, pointer) => {
      const { file, text = '' } = included.get(at[0]) ?? {};
      const place = file && placesIn(file, text)(Math.max(0, text.indexOf(pointer?.quote ?? '')));
      standpoint.report(at, message, { ...pointer, place });
    };

    const { step } = action;
    const computed = Object.keys(step).filter((key) => !kind.verbatim?.includes(key) && hasExpression(step[key]));
    if (computed.length === 0) return;
    const reading = { steps: standpoint.reading.steps, variables: action.variables };
    const fields = Object.fromEntries(computed.map((key) => [key, step[key]]));
    const render = this.#references.template(fields, [], { ...standpoint, reading, report });
    action.render = (variables) => ({ ...step, ...(render(variables) as object) });
    for (const variable of action.variables) standpoint.reading.variables.add(variable);
  }

  #compileBlock(block: object, path: Path, standpoint: Standpoint): Plan {
    const { defaults, mcp, roles } = this.#graph;
    const plan = new Compiler(
      { ...block, defaults, mcp, roles },
      { ...this.#context, report: standpoint.report },
      (rest, pointer) => this.#locate([...path, ...rest], pointer),
      { references: this.#references, standpoint },
    ).compile();
    const isCertain = standpoint.node!.control.if === undefined;
    for (const [index, call] of plan.calls.entries())
      this.#calls.set(`${path} ${index}`, isCertain ? call : { ...call, certain: false });
    for (const [reference, at] of plan.children) this.#children.set(reference, [...path, ...at]);
    return plan;
  }

  #preparation(path: Path, standpoint: Standpoint, included: Map<unknown, object>): Preparation {
    const { node, report } = standpoint;
    const { file, files } = this.#context;
    return {
      ...this.#context,
      graph: this.#graph,
      control: node!.control,
      report,
      compileBlock: (block) => this.#compileBlock(block, path, standpoint),
      include(field, name) {
        const source = resolve(dirname(file), name);
        try {
          const text = files.read(source);
          if (text.trim() === '') report([field, 'file'], `${source} is empty.`);
          included.set(field, { file: source, text });
          return text.trimEnd();
        } catch (error) {
          report([field, 'file'], explain(error));
          return '';
        }
      },
      addChild: (field, reference) => {
        if (!this.#children.has(reference)) this.#children.set(reference, [...path, field]);
      },
      planCall: (options, isKnown) => {
        const certain = isKnown && node!.control.if === undefined;
        const key = JSON.stringify([options, certain]);
        const locate = this.#locate;
        if (this.#calls.has(key)) return;
        this.#calls.set(key, {
          options,
          certain,
          get place() {
            return locate(path);
          },
        });
      },
    };
  }

  #reportAt(path: Path): Report {
    return (rest, message, pointer) => this.#context.report([...path, ...rest], message, pointer);
  }
}
