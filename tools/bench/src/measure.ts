import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";

/** Empty for a process that has just ended. Linux only. */
function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch (error) {
    if (error instanceof Error && "code" in error && ["ENOENT", "ESRCH"].includes(String(error.code)))
      return "";
    throw error;
  }
}

export function childrenOf(parent: number): number[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && readProc(`${name}/status`).includes(`\nPPid:\t${parent}\n`))
    .map(Number);
}

/** Resident megabytes of a process and its descendants. Pages that they share are counted for each. */
export function residentMb(pid: number): number {
  const kibibytes = Number(/^VmRSS:\s+(\d+)/m.exec(readProc(`${pid}/status`))?.[1] ?? 0);
  return childrenOf(pid).reduce((sum, child) => sum + residentMb(child), (kibibytes * 1024) / 1e6);
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

export function describeMachine(): string {
  const load = loadavg().map((value) => value.toFixed(1));
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${load.join(" ")}`;
}
