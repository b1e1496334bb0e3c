import * as z from "zod";

/** For a driver's `settings`: `ca_file: caFileSetting`. */
export const caFileSetting = z
  .string()
  .min(1)
  .optional()
  .describe("A PEM file of certificate authorities to trust, beside the usual ones");

/** For a driver's `settings`: `fingerprint: fingerprintSetting`. */
export const fingerprintSetting = z
  .string()
  .regex(/^(sha256[:=])?([0-9a-f]{2}:?){31}[0-9a-f]{2}$/i, "expected a SHA-256 fingerprint: 32 hex pairs")
  .optional()
  .describe("The SHA-256 fingerprint of the one server certificate to accept");
