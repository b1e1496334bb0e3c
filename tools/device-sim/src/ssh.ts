import { generateKeyPairSync } from "node:crypto";
import type { Duplex } from "node:stream";
import type { Session } from "ssh2";
import { type Chassis, logIn } from "./device.ts";

/** Serves SSH with password logins, and gives the port. `hangUp` cuts the session's connection. */
export async function listenSsh(
  chassis: Chassis,
  hasAccount: (username: string) => boolean,
  serve: (session: Session, hangUp: () => void) => void,
): Promise<number> {
  const { Server } = (await import("ssh2")).default;
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const hostKeys = [privateKey.export({ type: "sec1", format: "pem" })];

  return chassis.traffic.listen((socket) => {
    const hangUp = (): void => void socket.destroy();
    new Server({ hostKeys }, (client) => {
      client.on("error", hangUp);
      client.on("authentication", (login) => {
        const { username } = login;
        if (login.method === "password" && logIn(chassis, username, login.password, hasAccount(username))) {
          login.accept();
        } else login.reject(["password"]);
      });
      client.on("session", (accept) => serve(accept(), hangUp));
    }).injectSocket(socket);
  });
}

/** Hands over each message of a channel once the one before it has been dealt with. */
export function onMessages(
  channel: Duplex,
  end: string | RegExp,
  handle: (text: string) => Promise<void>,
): void {
  let unfinished = "";
  let queue = Promise.resolve();
  channel.on("error", () => channel.destroy());
  channel.setEncoding("utf8").on("data", (text: string) => {
    const messages = (unfinished + text).split(end);
    unfinished = messages.pop() ?? "";
    for (const message of messages) queue = queue.then(() => handle(message));
  });
}
