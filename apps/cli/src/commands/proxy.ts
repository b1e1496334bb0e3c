import { EXIT } from "../runtime/exit.ts";
import type { GlobalOptions } from "../runtime/options.ts";
import { addressOf } from "../runtime/proxy/address.ts";
import { ask } from "../runtime/proxy/client.ts";

export type ProxyAction = "run" | "status" | "reload" | "stop";

export async function proxy(
  action: ProxyAction,
  options: GlobalOptions,
  argv: readonly string[],
): Promise<number> {
  const address = addressOf(options.configDir);
  if (action === "run") {
    const [{ runProxy }, { createTerminal }] = await Promise.all([
      import("../daemon/server.ts"),
      import("../output/terminal.ts"),
    ]);
    return runProxy(address, options.configDir, createTerminal(options));
  }
  const answer = await ask(address, action, argv);
  if (answer.code !== undefined) return answer.code;
  const absent = `no proxy is running for ${address.directory}\n  Start one with \`spindrift proxy\`.`;
  process.stderr.write(`error: ${answer.reason ?? absent}\n`);
  return EXIT.failed;
}
