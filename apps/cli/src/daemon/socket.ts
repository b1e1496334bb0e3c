import { once } from "node:events";
import { chmodSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { connect, type Server } from "node:net";
import { DriverError, hasErrorCode, usageError } from "@spindrift/core";
import { type Address, isPrivate } from "../runtime/proxy/address.ts";

/** macOS's limit, which is below Linux's. Node would cut a longer path short without a word. */
const LONGEST_PATH = 103;

/** Listens as the config directory's only proxy. A socket that a dead one left behind is replaced. */
export async function listenExclusively(
  server: Server,
  { folder, socket, directory }: Address,
): Promise<void> {
  const elsewhere = "Set SPINDRIFT_RUNTIME_DIR to another folder, for the proxy and for `call`.";
  if (Buffer.byteLength(socket) > LONGEST_PATH)
    throw usageError(`The socket's path ${socket} is longer than ${LONGEST_PATH} bytes`, elsewhere);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isPrivate(folder))
    throw usageError(
      `${folder} must be a folder of this user's, with mode 700`,
      `Correct that. Or: ${elsewhere}`,
    );

  const taken = new DriverError("conflict", `A proxy for ${directory} is already running`, {
    hint: "`spindrift proxy status` describes it, and `spindrift proxy stop` ends it.",
  });
  const born = (): bigint | undefined => lstatSync(socket, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
  const found = born();
  if (found !== undefined) {
    // Another proxy may have started while the old socket was being tried.
    if ((await answers(socket)) || (born() ?? found) !== found) throw taken;
    rmSync(socket, { force: true });
  }
  try {
    await once(server.listen(socket), "listening");
  } catch (error) {
    throw hasErrorCode(error, "EADDRINUSE") ? taken : error;
  }
  chmodSync(socket, 0o600);
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    if (hasErrorCode(error, "ECONNREFUSED", "ENOENT", "ENOTSOCK")) return false;
    throw error;
  } finally {
    socket.destroy();
  }
}
