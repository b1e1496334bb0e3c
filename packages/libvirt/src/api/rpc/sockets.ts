import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { join } from "node:path";
import { DriverError, describeError, type ErrorKind, hasErrorCode, readBytes } from "@spindrift/core";
import { type Address, isOn } from "../../settings.ts";
import type { Link, LinkContext } from "./channel.ts";

const TCP_PORT = 16509;
const TLS_PORT = 16514;

function socketFailure(error: Error | undefined): DriverError {
  if (!error) return new DriverError("passing", "the daemon closed the connection");
  const code = "code" in error ? String(error.code) : "";
  // Trying several addresses of one host fails with a code and no message.
  const failure = (kind: ErrorKind, hint?: string): DriverError =>
    new DriverError(kind, error.message || code, { cause: error, hint });
  if (hasErrorCode(error, "EACCES", "EPERM"))
    return failure("denied", "Join the group that owns the socket, usually libvirt.");
  if (/CERT|SSL|TLS|SIGNATURE|ISSUER/.test(code))
    return failure("denied", "Check the certificates that pkipath names.");
  const absent = hasErrorCode(error, "ENOENT", "ECONNREFUSED");
  return failure("passing", absent ? "Check that libvirtd is running." : undefined);
}

function linkOver(socket: Socket): Link {
  const ended = new Promise<DriverError>((resolve) => {
    socket.on("error", (error) => resolve(socketFailure(error)));
    socket.on("close", () => resolve(socketFailure(undefined)));
  });
  return { input: socket, output: socket, ended, close: () => socket.destroy() };
}

/** Where the daemon may be listening, best first: one daemon for each driver, or one for all. */
export function socketPaths({ driver, session, options }: Address, context: LinkContext): string[] {
  if (options.socket) return [context.resolvePath(options.socket)];
  const home = session ? (context.env.XDG_RUNTIME_DIR ?? context.resolvePath("~/.cache")) : "/run";
  const direct = join(home, "libvirt", `virt${driver}d-sock`);
  const legacy = join(home, "libvirt", "libvirt-sock");
  if (options.mode === "direct") return [direct];
  return options.mode === "legacy" ? [legacy] : [direct, legacy];
}

export function openUnix(address: Address, context: LinkContext): Link {
  const paths = socketPaths(address, context);
  return linkOver(connect({ path: paths.find(existsSync) ?? paths.at(-1) ?? "" }));
}

export function openTcp({ host, port = TCP_PORT }: Address): Link {
  return linkOver(connect({ host, port, noDelay: true }));
}

function readCredentials(address: Address, context: LinkContext): Record<string, Buffer> {
  const { pkipath } = address.options;
  const folder = context.resolvePath(pkipath ?? "~/.pki/libvirt");
  const read = (name: string, systemPath: string): Buffer => {
    const own = join(folder, name);
    try {
      return readBytes(pkipath || existsSync(own) ? own : systemPath);
    } catch (cause) {
      throw new DriverError("denied", `cannot read ${name} (${describeError(cause)})`, {
        hint: "Add ?pkipath=FOLDER to the URI, with cacert.pem, clientcert.pem and clientkey.pem in that folder.",
        cause,
      });
    }
  };
  return {
    ca: read("cacert.pem", "/etc/pki/CA/cacert.pem"),
    cert: read("clientcert.pem", "/etc/pki/libvirt/clientcert.pem"),
    key: read("clientkey.pem", "/etc/pki/libvirt/private/clientkey.pem"),
  };
}

export async function openTls(address: Address, context: LinkContext, signal: AbortSignal): Promise<Link> {
  const { host, port = TLS_PORT, options } = address;
  const [tls, credentials] = await Promise.all([import("node:tls"), readCredentials(address, context)]);
  let socket: Socket;
  try {
    socket = tls.connect({ host, port, ...credentials, rejectUnauthorized: !isOn(options.no_verify) });
  } catch (cause) {
    throw new DriverError("denied", `the client certificate or key is unusable (${describeError(cause)})`, {
      cause,
    });
  }
  const link = linkOver(socket.setNoDelay());
  try {
    // The daemon sends the single byte 1 once it has accepted our certificate, and otherwise hangs up.
    await Promise.race([once(socket, "readable", { signal }), link.ended]);
    if (socket.errored) throw socket.errored;
    if (socket.read(1)?.[0] === 1) return link;
  } catch {
    link.close();
    throw signal.aborted ? signal.reason : await link.ended;
  }
  link.close();
  throw new DriverError("denied", "the daemon did not accept the client certificate", {
    hint: "It must be signed by the daemon's authority, and match tls_allowed_dn_list if that is set.",
  });
}
