import { openShell } from "@spindrift/deploy";
import type { Handler } from "../runtime/context.ts";

export const run: Handler<{ map?: string; profile?: string }> = async (
  { engine, signal },
  [name = "", ...words],
  { map, profile },
) => {
  const reachable = await engine.reach(name, { map, profile, signal });
  const { stdin, stdout, stderr } = process;
  // As with ssh itself, the words are joined and the remote shell reads them.
  const command = words.length > 0 ? words.join(" ") : undefined;
  const context = engine.deployContext(reachable.machine.name);
  return openShell(context, reachable, { command, stdin, stdout, stderr, signal });
};
