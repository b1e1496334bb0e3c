import type { StatementOf, Template } from "../syntax/tree.ts";
import type { Output } from "./output.ts";
import type { Run } from "./run.ts";
import type { Scope } from "./scope.ts";

/** What a template shares with those that it extends. */
export interface Family {
  readonly scope: Scope;
  /** Each block's definitions, the most derived first. */
  readonly blocks: Map<string, { readonly block: StatementOf<"block">; readonly template: Template }[]>;
  /** The template that the render began with, if it is one of this family. */
  readonly top: Template | undefined;
  /** Set by `extends`, after which the child's own output is dropped. */
  parent: { readonly template: Template; readonly line: number } | undefined;
}

/** Everything that a statement runs with. */
export interface Frame {
  readonly run: Run;
  readonly scope: Scope;
  readonly output: Output;
  readonly family: Family;
  /** Outside the top template: the line of it that all output is credited to. */
  readonly origin: number | undefined;
  /** Whether output goes straight to the family's result, rather than into a block or a capture. */
  readonly direct: boolean;
}

export function write(frame: Frame, text: string, line: number, advances = false): void {
  if (frame.direct && frame.family.parent) return;
  frame.output.write(text, frame.origin ?? line, advances && frame.origin === undefined);
}
