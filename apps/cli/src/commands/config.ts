import type { Handler } from "../runtime/context.ts";
import { EXIT } from "../runtime/exit.ts";

export const run: Handler<{ showSecrets?: boolean }> = async ({ engine, terminal }, [map], flags) => {
  let code: number = EXIT.done;
  terminal.listeners.add((event) => {
    if (event.type === "diagnostic" && event.diagnostic.severity === "error") code = EXIT.usage;
  });
  terminal.result(await engine.describe({ map, showSecrets: flags.showSecrets }));
  return code;
};
