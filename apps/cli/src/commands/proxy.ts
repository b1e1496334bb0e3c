import { EXIT } from "../runtime/exit.ts";
import type { GlobalOptions } from "../runtime/options.ts";
import { addressOf } from "../runtime/proxy/address.ts";
import { askProxy } from "../runtime/proxy/client.ts";

export type ProxyAction = "run" | "status" | "reload" | "stop";

export async function run(
  action: ProxyAction,
  options: GlobalOptions,
  argv: readonly string[],
): Promise<number> {
  if (action === "run") {
    const [{ runProxy }, call] = await Promise.all([import("../daemon/server.ts"), import("./call.ts")]);
    return runProxy(options, call.run);
  }
  const address = addressOf(options.configDir);
  const answer = await askProxy(address, action, argv);
  if (answer.code !== undefined) return answer.code;
  const absent = `no proxy is running for ${address.directory}\n  Start one with \`spindrift proxy\`.`;
  process.stderr.write(`error: ${answer.reason ?? absent}\n`);
  return EXIT.failed;
}
