import { machineText, rowOf } from "../output/machines.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";
import type { RunnerFlags } from "../runtime/options.ts";
import { withRunner } from "../runtime/runner.ts";

export const run: Handler<RunnerFlags> = withRunner(async ({ runner, terminal, signal }, [name = ""]) => {
  const machine = await runner.show(name, { signal });
  const { status, mark = null, details } = machine;
  terminal.result({ ...rowOf(machine), status, mark, details }, (paint) => machineText(paint, machine));
  return EXIT.done;
});
