// @peculiar/x509 refuses to load without this polyfill.
import "reflect-metadata";
import { KeyObject, webcrypto, X509Certificate } from "node:crypto";
import * as x509 from "@peculiar/x509";

export interface Certificate {
  /** PEM. */
  readonly cert: string;
  /** PEM. */
  readonly key: string;
  /** SHA-256, as colon-separated hex. */
  readonly fingerprint: string;
}

export interface Authority {
  /** PEM. */
  readonly ca: string;
  /** A certificate that is valid for loopback, as a server or a client. */
  issue(commonName?: string): Promise<Certificate>;
}

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

/** A private certificate authority that lives in memory. */
export async function createAuthority(): Promise<Authority> {
  const keys = await newKeys();
  const common = {
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 30 * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: "CN=spindrift lab CA",
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });

  return {
    ca: `${root.toString("pem")}\n`,
    async issue(commonName = "localhost") {
      const { publicKey, privateKey } = await newKeys();
      const leaf = await x509.X509CertificateGenerator.create({
        ...common,
        subject: `CN=${commonName}`,
        issuer: root.subject,
        publicKey,
        signingKey: keys.privateKey,
        extensions: [
          new x509.SubjectAlternativeNameExtension([
            { type: "dns", value: "localhost" },
            { type: "ip", value: "127.0.0.1" },
          ]),
        ],
      });
      const cert = `${leaf.toString("pem")}\n`;
      const key = KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" }).toString();
      return { cert, key, fingerprint: new X509Certificate(cert).fingerprint256 };
    },
  };
}
