import { describeKeys } from "@spindrift/core";
import type { Table } from "../modules/table.ts";
import type { Entry } from "./job.ts";

export interface FunctionInfo {
  readonly name: string;
  readonly kind: "function" | "state";
  /** The first line is the summary. */
  readonly doc: string;
  readonly readOnly: boolean;
  /** In the order in which positional arguments fill them. */
  readonly args: readonly { readonly name: string; readonly help: string | undefined }[];
}

export function describeTable({ functions, states }: Table): FunctionInfo[] {
  const describe = (
    kind: FunctionInfo["kind"],
    name: string,
    { doc, args }: Pick<Entry, "doc" | "args">,
    readOnly: boolean,
  ): FunctionInfo => ({
    name,
    kind,
    doc: doc.trim(),
    readOnly,
    args: describeKeys(args).keys.flatMap(({ name, help, retired }) => (retired ? [] : [{ name, help }])),
  });
  return [
    ...Array.from(functions, ([name, entry]) => describe("function", name, entry, entry.readOnly)),
    ...Array.from(states, ([name, state]) => describe("state", name, state, false)),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
}
