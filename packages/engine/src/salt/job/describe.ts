import { describeKeys } from "@spindrift/core";
import type { Entry, Table } from "./job.ts";

export interface FunctionInfo {
  readonly name: string;
  readonly kind: "function" | "state";
  /** The first line is the summary. */
  readonly doc: string;
  readonly readOnly: boolean;
  /** In the order in which positional arguments fill them. */
  readonly args: readonly { readonly name: string; readonly help: string | undefined }[];
}

export function describeFunction(
  kind: FunctionInfo["kind"],
  name: string,
  { doc, args, readOnly = false }: Pick<Entry, "doc" | "args"> & { readonly readOnly?: boolean },
): FunctionInfo {
  const keys = describeKeys(args).keys.flatMap(({ name, help, retired }) =>
    retired ? [] : [{ name, help }],
  );
  return { name, kind, doc: doc.trim(), readOnly, args: keys };
}

export function describeTable({ functions, states }: Table): FunctionInfo[] {
  return [
    ...Array.from(functions, ([name, entry]) => describeFunction("function", name, entry)),
    ...Array.from(states, ([name, state]) => describeFunction("state", name, state)),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));
}
