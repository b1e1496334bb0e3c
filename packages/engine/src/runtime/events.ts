import type { Diagnostic } from "@spindrift/core";
import type { StepRef, StepResult } from "./results.ts";

/** The moments of a machine's life, under the names of salt-cloud's events. */
export type Stage =
  "creating" | "requesting" | "created" | "destroying" | "destroyed" | "starting" | "stopping";

/** Everything the engine has to say while it works. Secrets are already masked. */
export type EngineEvent =
  | {
      readonly type: "log";
      readonly level: "debug" | "info" | "warn";
      readonly target: string | undefined;
      readonly message: string;
    }
  /** A problem in the configuration that does not stop the command. Each is reported once. */
  | { readonly type: "diagnostic"; readonly diagnostic: Diagnostic }
  | { readonly type: "step-start"; readonly step: StepRef }
  | { readonly type: "step-progress"; readonly step: StepRef; readonly message: string }
  | { readonly type: "step-end"; readonly result: StepResult }
  | {
      readonly type: "stage";
      readonly step: StepRef;
      readonly stage: Stage;
      readonly id: string | undefined;
    };
