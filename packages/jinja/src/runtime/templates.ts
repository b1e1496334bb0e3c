import { fail, suggestion } from "../errors.ts";
import { awaitHost } from "../python/convert.ts";
import { NO_KEYWORDS } from "../python/signature.ts";
import { asString, Instance, itemsOf, type Task, Undefined, type Value } from "../python/values.ts";
import { parseTemplate } from "../syntax/statements.ts";
import type { Expression, StatementOf, Template } from "../syntax/tree.ts";
import { evaluate } from "./evaluate.ts";
import { capturing, execute } from "./execute.ts";
import type { Family, Frame } from "./frame.ts";
import { Output } from "./output.ts";
import type { Loaded, Run } from "./run.ts";
import type { Scope } from "./scope.ts";

function* findTemplate(run: Run, names: readonly string[]): Task<Loaded | undefined> {
  for (const name of names) {
    const key = JSON.stringify([run.template, name]);
    if (!run.templates.has(key)) {
      const found = yield* awaitHost(`cannot load '${name}'`, () => run.options.load?.(name, run.template));
      run.templates.set(
        key,
        found && { ...parseTemplate(found.source, found.name, run.environment), variables: found.variables },
      );
    }
    const template = run.templates.get(key);
    if (template) return template;
  }
  return undefined;
}

function* evaluateNames(source: Expression, frame: Frame): Task<string[]> {
  const value = yield* evaluate(source, frame);
  return (itemsOf(value) ?? [value]).map(asString);
}

function notFound(names: readonly string[]): never {
  return fail(`template '${names.join("' or '")}' was not found`);
}

function* requireTemplate(source: Expression, frame: Frame): Task<Loaded> {
  const names = yield* evaluateNames(source, frame);
  return (yield* findTemplate(frame.run, names)) ?? notFound(names);
}

function addBlocks(family: Family, template: Template): void {
  for (const [name, block] of template.blocks) {
    family.blocks.set(name, [...(family.blocks.get(name) ?? []), { block, template }]);
  }
}

function* renderWithParents(template: Template, frame: Frame): Task<void> {
  yield* execute(template.body, frame);
  const { parent } = frame.family;
  if (!parent) return;
  frame.family.parent = undefined;
  const inner = { ...frame, origin: frame.origin ?? parent.line };
  yield* frame.run.enter(parent.template.name, renderWithParents(parent.template, inner));
}

export function renderTemplate(
  run: Run,
  template: Template,
  scope: Scope,
  output: Output,
  origin: number | undefined,
): Task<void> {
  const top = origin === undefined ? template : undefined;
  const family: Family = { scope, blocks: new Map(), top, parent: undefined };
  const frame: Frame = { run, scope, output, family, origin, direct: true };
  addBlocks(family, template);
  if (template.blocks.size > 0) {
    scope.setImported("self", new Instance("self", { attribute: (name) => blockFunction(name, 0, frame) }));
  }
  return renderWithParents(template, frame);
}

export function* executeExtends(source: Expression, frame: Frame): Task<void> {
  const { line } = frame.run;
  if (frame.family.parent || !frame.direct) fail("'extends' may be used once, outside any block or macro");
  const template = yield* requireTemplate(source, frame);
  frame.family.parent = { template, line };
  addBlocks(frame.family, template);
}

function* renderBlock(name: string, level: number, frame: Frame): Task<void> {
  const { block, template } = frame.family.blocks.get(name)?.[level] ?? fail(`there is no block '${name}'`);
  if (block.required && level === 0) fail(`the required block '${name}' is not filled in`);
  const scope = frame.scope.child();
  const noParent = new Undefined(() => `block '${name}' has no parent block`);
  scope.set("super", blockFunction(name, level + 1, frame) ?? noParent);
  const origin = template === frame.family.top ? undefined : (frame.origin ?? frame.run.line);
  yield* frame.run.enter(template.name, execute(block.body, { ...frame, scope, origin, direct: false }));
}

function blockFunction(name: string, level: number, frame: Frame): Instance | undefined {
  if (!frame.family.blocks.get(name)?.[level]) return undefined;
  return new Instance("block", {
    *run() {
      const inner = capturing(frame, frame.scope);
      yield* renderBlock(name, level, inner);
      return inner.output.text;
    },
  });
}

export function* executeBlock(node: StatementOf<"block">, frame: Frame): Task<void> {
  if (frame.direct && frame.family.parent) return;
  yield* renderBlock(node.name, 0, node.scoped ? frame : { ...frame, scope: frame.family.scope });
}

function scopeOf({ variables = {} }: Loaded, run: Run, context: Scope | undefined): Scope {
  const outer = (context ?? run.globals).child();
  const own = Object.entries(variables).filter(
    ([name]) => !context || context.get(name) instanceof Undefined,
  );
  run.define(outer, Object.fromEntries(own));
  return outer.child();
}

export function* executeInclude(node: StatementOf<"include">, frame: Frame): Task<void> {
  const { run } = frame;
  const names = yield* evaluateNames(node.source, frame);
  const template = yield* findTemplate(run, names);
  if (!template) return node.optional ? undefined : notFound(names);
  const scope = scopeOf(template, run, node.withContext ? frame.scope : undefined);
  yield* run.enter(
    template.name,
    renderTemplate(run, template, scope, frame.output, frame.origin ?? node.line),
  );
}

function* loadModule(template: Loaded, run: Run, context: Scope | undefined): Task<Instance> {
  const cached = context ? undefined : run.modules.get(template.name);
  if (cached) return cached;
  const scope = scopeOf(template, run, context);
  const output = new Output(run);
  yield* run.enter(template.name, renderTemplate(run, template, scope, output, run.line));
  const isExported = (name: string): boolean =>
    scope.own.has(name) && !name.startsWith("_") && !scope.imported?.has(name);
  const module = new Instance(`template '${template.name}'`, {
    attribute: (name) => (isExported(name) ? scope.get(name) : undefined),
    names: () => [...scope.own.keys()].filter(isExported),
    spellingOf: (name = "") => scope.spellingOf(name),
    text: run.account(output.text),
  });
  if (!context) run.modules.set(template.name, module);
  return module;
}

function exported({ type, behaviour }: Instance, name: string): Value {
  const value = behaviour.attribute?.(name);
  if (value !== undefined) return value;
  return new Undefined(
    () => `${type} does not export '${name}'${suggestion(name, behaviour.names?.() ?? [])}`,
  );
}

export function* executeImport(node: StatementOf<"import" | "from">, frame: Frame): Task<void> {
  const { run, scope } = frame;
  const template = yield* requireTemplate(node.source, frame);
  const module = yield* loadModule(template, run, node.withContext ? scope : undefined);
  if (node.kind === "from") {
    for (const [name, alias] of node.names)
      scope.setImported(alias, exported(module, name), module.behaviour.spellingOf?.(name));
  } else if (node.filter)
    scope.set(node.name, yield* run.library.apply("filter", node.filter, module, [], NO_KEYWORDS));
  else scope.setImported(node.name, module);
}
