import type { ModuleFailure, Table } from "./job.ts";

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
