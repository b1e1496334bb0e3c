import type { EngineStatus } from "@spindrift/engine";
import { printable } from "./style.ts";

export interface ProxyStatus extends EngineStatus {
  readonly pid: number;
  readonly configDir: string;
  readonly socket: string;
  readonly startedAt: string;
  readonly calls: { readonly running: number; readonly ended: number };
  /** Of the proxy's own process, without its drivers' workers. */
  readonly memory: { readonly rss: number; readonly heapUsed: number };
}

export function statusText(status: ProxyStatus): string {
  const { pid, configDir, socket, startedAt, devices, connections, modules, generation, calls, memory } =
    status;
  const lines = [
    `Proxy for ${configDir}, pid ${pid}, up since ${startedAt}`,
    `Socket:   ${socket}`,
    `Devices:  ${devices}, of which ${connections} in use`,
    `Modules:  ${modules}, generation ${generation}`,
    `Calls:    ${calls.running} running, ${calls.ended} ended`,
    `Memory:   ${Math.round(memory.rss / 1e6)} MB, without workers`,
    ...status.problems.map((problem) => `Problem:  ${problem}`),
  ];
  return printable(lines.join("\n"));
}
