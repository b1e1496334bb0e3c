import type { PowerAction } from "@spindrift/core";
import { printOutcome } from "../output/outcome.ts";
import { withProgress } from "../output/progress.ts";
import type { Handler } from "../program.ts";
import type { Context } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";

async function switchPower(context: Context, action: PowerAction, names: readonly string[]): Promise<number> {
  const { engine, terminal, signal } = context;
  const outcome = await withProgress(context, names.length, () => engine.power(action, names, { signal }));
  printOutcome(terminal, outcome);
  return outcome.ok ? EXIT.done : EXIT.failed;
}

export const start: Handler<object> = (context, names) => switchPower(context, "start", names);

export const stop: Handler<{ force?: boolean }> = (context, names, { force }) =>
  switchPower(context, force ? "poweroff" : "stop", names);

export const reboot: Handler<object> = (context, names) => switchPower(context, "reboot", names);
