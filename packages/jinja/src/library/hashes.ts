import { isUtf8 } from "node:buffer";
import { createHash, createHmac, getHashes } from "node:crypto";
import { fail } from "../errors.ts";
import { asBuffer, bytes } from "../python/bytes.ts";
import { type Builtin, builtin, table } from "../python/signature.ts";
import type { Value } from "../python/values.ts";

/** Takes hashlib's name for the algorithm. */
export function hexDigest(algorithm: string, value: Value): string {
  const name = { blake2b: "blake2b512", blake2s: "blake2s256" }[algorithm] ?? algorithm.replace("_", "-");
  if (!getHashes().includes(name)) fail(`there is no hash type '${algorithm}'; try sha256`);
  return createHash(name).update(asBuffer(value)).digest("hex");
}

function digest(algorithm: string): Builtin {
  return builtin("", (value) => hexDigest(algorithm, value));
}

function signature(message: Value, secret: Value): Buffer {
  return createHmac("sha256", asBuffer(secret)).update(asBuffer(message)).digest();
}

/** A version 5 UUID, in Salt's own namespace. */
function uuid(value: Value): string {
  const namespace = Buffer.from("91633ebf1c865e33935a28061f4b480e", "hex");
  const data = createHash("sha1").update(namespace).update(asBuffer(value)).digest();
  data.writeUInt8((data.readUInt8(6) & 0x0f) | 0x50, 6);
  data.writeUInt8((data.readUInt8(8) & 0x3f) | 0x80, 8);
  return data.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function decodeBase64(value: Value): Value {
  const text = asBuffer(value).toString().replace(/\s/g, "");
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) fail("the text is not Base64");
  const data = Buffer.from(text, "base64");
  return isUtf8(data) ? data.toString() : bytes(data);
}

export const HASH_FILTERS = table({
  base64_decode: builtin("", decodeBase64),
  base64_encode: builtin("", (value) => asBuffer(value).toString("base64")),
  hmac: builtin(
    "shared_secret challenge_hmac",
    (message, secret, claimed) =>
      signature(message, secret).toString("base64") === asBuffer(claimed).toString(),
  ),
  hmac_compute: builtin("shared_secret", (message, secret) => signature(message, secret).toString("hex")),
  md5: digest("md5"),
  sha1: digest("sha1"),
  sha256: digest("sha256"),
  sha512: digest("sha512"),
  uuid: builtin("", uuid),
});
