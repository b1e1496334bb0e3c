import { usageError } from "@spindrift/core";
import { isAddress, parseAddress } from "../../sdb/address.ts";
import { anything, defineTyped, off, type SaltModule } from "../define.ts";
import { LOOKS_UP } from "../lookups.ts";

export const sdb: SaltModule = {
  get: defineTyped(
    "Show the value at an sdb address. Anything else is returned as it is, unless strict=True.",
    { uri: anything, strict: off },
    async (caller, { uri, strict }) => {
      const key = isAddress(uri.value) ? parseAddress(uri.value).key : undefined;
      if (strict && key === undefined)
        throw usageError("sdb.get was given no address", "Write sdb://PROFILE/KEY.");
      const found = await caller.resolve(uri);
      // For a template, the address has already told which values are secrets.
      return caller.kind === "template" ? found : caller.reveal(found, key?.split(/[/?]/).at(-1)?.split(":"));
    },
    LOOKS_UP,
  ),
};
