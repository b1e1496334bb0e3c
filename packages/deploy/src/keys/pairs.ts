import { createHash, createPublicKey, generateKeyPair } from "node:crypto";
import { promisify } from "node:util";

export async function generatePrivateKey(bits: number): Promise<string> {
  const { privateKey } = await promisify(generateKeyPair)("rsa", { modulusLength: Math.max(bits, 2048) });
  return privateKey.export({ type: "pkcs1", format: "pem" }).toString();
}

export function publicHalf(privateKey: string): string {
  return createPublicKey(privateKey).export({ type: "spki", format: "pem" }).toString();
}

/** The first PEM block of this kind among whatever else a command printed. */
export function findPem(output: string, kind: "PUBLIC" | "PRIVATE"): string | undefined {
  const label = `(?:RSA )?${kind} KEY-----`;
  const block = new RegExp(`-----BEGIN ${label}[\\w+/=\\s]+-----END ${label}`).exec(output)?.[0];
  return block && `${block}\n`;
}

/** What `salt-key -f` prints: the hash of the lines between the first and the last. */
export function fingerprint(publicKey: string, hashType = "sha256"): string {
  const lines = publicKey.trim().split(/\r?\n/).slice(1, -1);
  const digest = createHash(hashType).update(lines.map((line) => `${line}\n`).join(""));
  return digest.digest("hex").replace(/..(?!$)/g, "$&:");
}

export function isSameKey(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.replace(/\s/g, "") === b?.replace(/\s/g, "");
}
