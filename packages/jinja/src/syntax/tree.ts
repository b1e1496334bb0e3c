export type Constant = null | boolean | bigint | number | string;

export interface ArgumentList {
  readonly positional: readonly { readonly value: Expression; readonly spread: boolean }[];
  /** No name means `**value`. */
  readonly named: readonly { readonly name: string | undefined; readonly value: Expression }[];
}

export interface Application {
  readonly name: string;
  readonly args: ArgumentList;
  readonly line: number;
}

export type Expression = { readonly line: number } & Readonly<
  | { kind: "constant"; value: Constant }
  | { kind: "name"; name: string }
  | { kind: "list" | "tuple"; items: Expression[] }
  | { kind: "dict"; pairs: [Expression, Expression][] }
  | { kind: "attribute"; object: Expression; name: string }
  | { kind: "item"; object: Expression; key: Expression }
  | { kind: "slice"; object: Expression; bounds: Expression[] }
  | { kind: "call"; callee: Expression; args: ArgumentList }
  | { kind: "filter" | "test"; subject: Expression; apply: Application }
  | { kind: "unary"; operator: string; operand: Expression }
  | { kind: "binary"; operator: string; left: Expression; right: Expression }
  | { kind: "compare"; first: Expression; rest: [string, Expression][] }
  | { kind: "conditional"; test: Expression; yes: Expression; no: Expression | undefined }
>;

export type Target = Readonly<
  | { kind: "name"; name: string }
  | { kind: "field"; name: string; field: string }
  | { kind: "tuple"; items: Target[] }
>;

export type Body = readonly Statement[];

export interface MacroDefinition {
  readonly name: string;
  readonly parameters: readonly { readonly name: string; readonly fallback: Expression | undefined }[];
  readonly body: Body;
  /** Names that the body reads: `varargs`, `kwargs` and `caller` change what a macro accepts. */
  readonly reads: ReadonlySet<string>;
}

export type Statement = { readonly line: number } & Readonly<
  | { kind: "text"; text: string }
  | { kind: "print" | "do" | "extends"; value: Expression }
  | { kind: "break" | "continue" }
  | { kind: "if"; branches: { test: Expression; body: Body }[]; otherwise: Body }
  | {
      kind: "for";
      target: Target;
      source: Expression;
      test: Expression | undefined;
      recursive: boolean;
      body: Body;
      otherwise: Body;
    }
  | { kind: "set"; target: Target; value: Expression }
  /** A `filter` block, or with a target a `set` or `load_*` block. */
  | { kind: "capture"; target: Target | undefined; filters: Application[]; body: Body }
  | { kind: "with"; bindings: [Target, Expression][]; body: Body }
  | { kind: "macro"; macro: MacroDefinition }
  | { kind: "call"; caller: MacroDefinition; callee: Expression; args: ArgumentList }
  | { kind: "include"; source: Expression; optional: boolean; withContext: boolean }
  | { kind: "import"; source: Expression; name: string; filter: string | undefined; withContext: boolean }
  | { kind: "from"; source: Expression; names: [name: string, alias: string][]; withContext: boolean }
  | { kind: "block"; name: string; scoped: boolean; required: boolean; body: Body }
>;

export type StatementOf<Kind> = Statement & { readonly kind: Kind };

export interface Template {
  readonly name: string | undefined;
  readonly body: Body;
  readonly blocks: ReadonlyMap<string, StatementOf<"block">>;
}
