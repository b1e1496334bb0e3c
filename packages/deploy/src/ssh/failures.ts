// Why a login failed, from what ssh and its proxies wrote.
import { DriverError } from "@spindrift/core";
import type { UserConfig } from "./user-config.ts";

/** The code of a refusal that came before the server had seen all that we have. */
export const TOO_MANY_KEYS = "too-many-keys";
/** The code of a refusal on the way to the machine, which another user name would not mend. */
export const JUMP_REFUSED = "jump-refused";

export function placeOf({ host, config }: { readonly host: string; readonly config: UserConfig }): string {
  return `${host}:${config.get("port")}`;
}

/** The lines that ssh would have shown a person. */
export function complaints(text: string): string[] {
  const routine = /^(debug\d|OpenSSH_|Authenticated |Transferred:|Bytes per|Warning: Permanently added|@@)/;
  return text
    .split(/[\r\n]+/)
    .map((line) => line.replace(/\p{Cc}/gu, "").trim())
    .filter((line) => line && !routine.test(line));
}

function explainProxy(place: string, stderr: string): DriverError {
  const lines = complaints(stderr);
  const failed = `SSH to ${place} failed at its jump host or proxy`;
  if (stderr.includes("Host key verification failed")) {
    const reason = lines.filter((line) => /host key/i.test(line)).slice(-2);
    return new DriverError("fatal", `${failed}: ${reason.join(" ")}`, {
      code: "host-key",
      hint: "A jump host of ssh's configuration must be in your known_hosts. Log in to it once with ssh.",
    });
  }
  const message = `${failed}: ${lines.slice(-3).join("; ")}`;
  if (/Permission denied \(|Too many authentication/.test(stderr)) {
    const hint = "It needs a key or the agent. For a password, use ssh_gateway and ssh_gateway_password.";
    return new DriverError("denied", message, { code: JUMP_REFUSED, hint });
  }
  const isLasting =
    /: (command )?not found|No such file|prohibited|(invalid|illegal|unknown) option|no matching/i;
  return new DriverError(isLasting.test(stderr) ? "fatal" : "passing", message);
}

/** `log` is ssh's own. `stderr` has what its proxies said, and the server's banner. */
export function explainFailure(
  server: { readonly host: string; readonly username: string; readonly config: UserConfig },
  log: string,
  stderr: string,
): DriverError {
  const place = placeOf(server);
  const lines = complaints(log);
  const said = lines.join("\n");
  const tooMany = /Too many authentication/i.test(said);
  if (tooMany || said.includes("Permission denied (")) {
    const notes = lines.filter((line) => /^(Load key|sign_and_send|Received disc)/.test(line));
    const more = notes.length > 0 ? ` (${notes.join("; ")})` : "";
    const message = `${place} refused the login of ${server.username}${more}`;
    return new DriverError("denied", message, { code: tooMany ? TOO_MANY_KEYS : undefined });
  }
  const hasBegun =
    /^debug1: (Connecting to|Executing proxy)/m.test(log) || said.includes("Could not resolve");
  const hasAnswered = log.includes("Remote protocol version");
  if (hasBegun && !hasAnswered && complaints(stderr).length > 0) return explainProxy(place, stderr);
  const cause = (hasBegun ? lines : [...lines, ...complaints(stderr)]).slice(-2).join("; ");
  const message = `SSH to ${place} failed: ${cause.replace(/^ssh: (connect to .*? port \d+: )?/, "") || "the connection was closed"}`;
  if (!/no matching|Invalid key length/.test(said))
    return new DriverError(hasBegun ? "passing" : "fatal", message);
  return new DriverError("fatal", message, { hint: "Allow what it offers for this host in ~/.ssh/config." });
}
