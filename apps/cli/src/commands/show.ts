import { machineRow, machineText } from "../output/machines.ts";
import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";

export const run: Handler = async ({ engine, terminal, signal }, [name = ""]) => {
  const machine = await engine.show(name, { signal });
  const { status, mark = null, details } = machine;
  terminal.result({ ...machineRow(machine), status, mark, details }, (paint) => machineText(paint, machine));
  return EXIT.done;
};
