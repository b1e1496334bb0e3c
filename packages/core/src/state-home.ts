import { homedir } from "node:os";
import { join } from "node:path";
import type { Environment } from "./context.ts";

/** Where spindrift keeps what belongs to this user on this host. */
export function stateHome({ XDG_STATE_HOME, HOME }: Environment): string {
  return join(XDG_STATE_HOME || join(HOME || homedir(), ".local/state"), "spindrift");
}
