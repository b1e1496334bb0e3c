import { text } from "@spindrift/core";
import * as z from "zod";
import { describeAll } from "../api/describe.ts";
import { fatal } from "../api/errors.ts";
import * as wire from "../api/wire.ts";
import { readLocalFile, regionalFunction, saltWrite, withAddress } from "../model/calls.ts";

const named = z.object({ keyname: text.describe("The key pair's name") });

export const keyPairFunctions = {
  create_keypair: regionalFunction({
    doc: "Make a key pair. The result holds the only copy of its private key.",
    args: named,
    readOnly: false,
    run: (aws, { keyname }) => saltWrite(aws, "CreateKeyPair", { KeyName: keyname }),
  }),
  import_keypair: regionalFunction({
    doc: "Make a key pair from a public key.",
    args: named.extend({ file: text.describe("The public key's file") }),
    readOnly: false,
    async run(aws, { keyname: KeyName, file }) {
      const key = readLocalFile(aws.client, file);
      if (key.includes("PRIVATE KEY"))
        throw fatal(`${file} is a private key, and was not sent`, "Give its .pub file.");
      const PublicKeyMaterial = Buffer.from(key).toString("base64");
      return saltWrite(aws, "ImportKeyPair", { KeyName, PublicKeyMaterial });
    },
  }),
  show_keypair: regionalFunction({
    doc: "Show a key pair.",
    args: named,
    readOnly: true,
    run: async (aws, { keyname }) =>
      withAddress(aws, await describeAll(aws, wire.KEY_PAIRS, { KeyName: [keyname] })),
  }),
  delete_keypair: regionalFunction({
    doc: "Delete a key pair.",
    args: named,
    readOnly: false,
    run: (aws, { keyname }) => saltWrite(aws, "DeleteKeyPair", { KeyName: keyname }),
  }),
};
