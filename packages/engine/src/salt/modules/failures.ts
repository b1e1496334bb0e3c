import type { Table } from "./table.ts";

/** One of the user's files that could not be loaded. */
export interface ModuleFailure {
  /** What users would call it by. */
  readonly namespace: string;
  readonly path: string;
  readonly reason: string;
}

export function describeFailure({ namespace, path, reason }: ModuleFailure): string {
  return `the module ${namespace} (${path}) failed to load: ${reason}`;
}

/** Why a function or state may be missing. While Python is down, any name may be one of the user's. */
export function failureBehind({ failures, provisional }: Table, name: string): ModuleFailure | undefined {
  return (
    failures.find(({ namespace }) => name.startsWith(`${namespace}.`)) ??
    (provisional ? failures.at(-1) : undefined)
  );
}
