import { X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext, type TLSSocket } from "node:tls";
import { DriverError, describeError, hasErrorCode, readText, systemError } from "@spindrift/core";
import type { HttpContext, HttpOptions } from "./types.ts";

/** Calls `connect` with the authorities to trust. */
export type Trust = <T>(connect: (authorities: SecureContext) => Promise<T>) => Promise<T>;

/**
 * Parsing a bundle of authorities, as NODE_EXTRA_CA_CERTS often is, takes far longer than a handshake. So a
 * client starts with those that its settings point to, and connects again with all only if a peer is refused.
 */
export async function loadTrust(context: HttpContext, options: HttpOptions): Promise<Trust> {
  const { caFile, fingerprint, verify } = options;
  const own = caFile === undefined ? [] : [await readAuthorities("ca_file", context.resolvePath(caFile))];
  if (options.ca !== undefined) own.push(options.ca);
  const usual = own.length === 0 && fingerprint === undefined && verify !== false;
  const likely = createSecureContext(usual ? {} : { ca: own });
  let all: Promise<SecureContext> | undefined;

  return async (connect) => {
    if (all) return connect(await all);
    try {
      return await connect(likely);
    } catch (error) {
      if (!hasErrorCode(error, "tls-untrusted")) throw error;
      all ??= allAuthorities(context, own);
      return connect(await all);
    }
  };
}

async function allAuthorities({ env, log }: HttpContext, own: readonly string[]): Promise<SecureContext> {
  // The `ca` option replaces Node's authorities, and naming them again parses them all for each client. This
  // adds to a private copy of those that Node has already parsed.
  const authorities = createSecureContext();
  for (const pem of own) authorities.context.addCACert(pem);
  if (env.NODE_EXTRA_CA_CERTS) {
    // Node forgets this file as soon as it is given any other. Like Node, only warn of a bad one.
    await readAuthorities("NODE_EXTRA_CA_CERTS", env.NODE_EXTRA_CA_CERTS).then(
      (pem) => authorities.context.addCACert(pem),
      (error: unknown) => log.warn(describeError(error)),
    );
  }
  return authorities;
}

async function readAuthorities(setting: string, path: string): Promise<string> {
  try {
    const pem = readText(path);
    // Node's TLS would silently ignore a file with no certificate in it.
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new DriverError("fatal", `Cannot read ${setting} ${path}: ${describeError(systemError(cause))}`, {
      hint: "It must be a file of PEM certificates.",
      cause,
    });
  }
}

/** Why this peer must not be sent anything, if so. */
export function distrust(socket: TLSSocket, origin: string, options: HttpOptions): DriverError | undefined {
  if (options.fingerprint === undefined && (socket.authorized || options.verify === false)) return undefined;
  const shown = socket.getPeerX509Certificate()?.fingerprint256 ?? "unknown";
  if (options.fingerprint !== undefined) {
    if (bare(shown) === bare(options.fingerprint)) return undefined;
    return new DriverError("fatal", `The certificate of ${origin} has another fingerprint: ${shown}`, {
      code: "tls-fingerprint",
      hint: "If the server's certificate was replaced on purpose, update `fingerprint`.",
    });
  }
  const reason = String(socket.authorizationError);
  return new DriverError(
    "fatal",
    `The certificate of ${origin} is not trusted (${reason}; SHA-256 ${shown})`,
    {
      code: "tls-untrusted",
      hint: adviceFor(reason) ?? options.trustHint ?? "Set `ca_file` to the authority that signed it.",
    },
  );
}

function adviceFor(reason: string): string | undefined {
  if (reason === "ERR_TLS_CERT_ALTNAME_INVALID") return "Address the server by a name in its certificate.";
  if (/EXPIRED|NOT_YET_VALID/.test(reason)) return "Renew the certificate, or correct this machine's clock.";
  return undefined;
}

function bare(fingerprint: string): string {
  return fingerprint.toLowerCase().replace(/^sha256[:=]|:/g, "");
}
