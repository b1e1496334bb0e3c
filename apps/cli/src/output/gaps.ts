import type { PlanGap, ProviderGap } from "@spindrift/engine";
import type { Terminal } from "./terminal.ts";

export function reportGaps(terminal: Terminal, gaps: readonly (ProviderGap | PlanGap)[]): void {
  for (const gap of gaps) {
    const severity = "tolerated" in gap && gap.tolerated ? "warning" : "error";
    terminal.diagnose({ severity, message: `${gap.provider}: ${gap.reason}` });
  }
}
