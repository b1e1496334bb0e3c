import { isUtf8 } from "node:buffer";
import { usageError } from "@spindrift/core";
import { define, optional, type SaltFunction, type SaltModule, text } from "../define.ts";
import { bytesIn, localPath } from "../local-files.ts";

/** `kind` is a name of Python's hashlib. */
export async function digestOf(content: string | Buffer, kind: string): Promise<string> {
  const { createHash, getHashes } = await import("node:crypto");
  const name = { blake2b: "blake2b512", blake2s: "blake2s256" }[kind] ?? kind.replace("_", "-");
  if (!getHashes().includes(name)) throw usageError(`there is no hash "${kind}"`, "Use one such as sha256.");
  return createHash(name).update(content).digest("hex");
}

async function hmacOf(
  kind: string,
  secret: string,
  message: string,
  form: "hex" | "base64",
): Promise<string> {
  return (await import("node:crypto")).createHmac(kind, secret).update(message).digest(form);
}

function digest(kind: string): SaltFunction {
  return define(`Show the ${kind} hash of a text.`, { instr: text }, (_caller, { instr }) =>
    digestOf(instr, kind),
  );
}

function inLines(content: Buffer): string {
  return content.toString("base64").replace(/.{1,76}/g, "$&\n");
}

const decode = define("Decode base64 to text.", { instr: text }, (_caller, { instr }) => {
  // Node would decode whatever it can of damaged input.
  const packed = instr.replace(/[^A-Za-z0-9+/=]/g, "");
  if (packed.length % 4 !== 0) throw new Error("the text is not base64");
  const content = Buffer.from(packed, "base64");
  if (!isUtf8(content)) throw new Error("the decoded bytes are not UTF-8 text");
  return content.toString();
});

const checksum = optional(text, "md5");
const SIGNED = { string: text, shared_secret: text };

export const hashutil: SaltModule = {
  digest: define("Show the hash of a text.", { instr: text, checksum }, (_caller, { instr, checksum }) =>
    digestOf(instr, checksum),
  ),
  digest_file: define(
    "Show the hash of a file on this host.",
    { infile: text, checksum },
    (caller, { infile, checksum }) => digestOf(bytesIn(localPath(caller, infile)), checksum),
    { onHost: true },
  ),
  md5_digest: digest("md5"),
  sha256_digest: digest("sha256"),
  sha512_digest: digest("sha512"),
  base64_b64encode: define("Encode a text as base64.", { instr: text }, (_caller, { instr }) =>
    Buffer.from(instr).toString("base64"),
  ),
  base64_encodestring: define("Encode a text as base64, in lines.", { instr: text }, (_caller, { instr }) =>
    inLines(Buffer.from(instr)),
  ),
  base64_encodefile: define(
    "Encode a file on this host as base64, in lines.",
    { fname: text },
    (caller, { fname }) => inLines(bytesIn(localPath(caller, fname))),
    { onHost: true },
  ),
  base64_b64decode: decode,
  base64_decodestring: decode,
  hmac_compute: define("Show the HMAC-SHA256 of a text.", SIGNED, (_caller, { string, shared_secret }) =>
    hmacOf("sha256", shared_secret, string, "hex"),
  ),
  hmac_signature: define(
    "Say whether an HMAC-SHA256 in base64 is that of a text.",
    { ...SIGNED, challenge_hmac: text },
    async (_caller, { string, shared_secret, challenge_hmac }) =>
      (await hmacOf("sha256", shared_secret, string, "base64")) === challenge_hmac,
  ),
};
