import type { Conceal } from "@spindrift/config";
import { createMasker, type Masker } from "@spindrift/core";

/** The secrets in the user's files. The session's masker also learns others as it runs, so no digest may depend on it. */
export interface FileSecrets {
  /** Without the other values that came from sdb, such as a size. */
  readonly credentials: Masker;
  /** Tells the session's masker too. */
  readonly conceal: Conceal;
  /** As `conceal`, for a credential. */
  add(credential: string): void;
  addFrom(source: { readonly secrets: readonly string[]; readonly credentials: readonly string[] }): void;
}

export function createFileSecrets(masker: Masker): FileSecrets {
  const credentials = createMasker();
  const conceal: Conceal = (secret, isCredential) => {
    masker.add(secret);
    if (isCredential) credentials.add(secret);
  };
  return {
    credentials,
    conceal,
    add: (credential) => conceal(credential, true),
    addFrom(source) {
      for (const secret of source.secrets) conceal(secret, false);
      for (const credential of source.credentials) conceal(credential, true);
    },
  };
}
