import { DriverError, defineFunction, text } from "@spindrift/core";
import * as z from "zod";
import { type Client, describeAll } from "../api/client.ts";
import { home, readLocalFile, withAddress, write } from "../model/calls.ts";

const named = z.object({ keyname: text.describe("The key pair's name") });

export const keyPairFunctions = {
  create_keypair: defineFunction({
    doc: "Make a key pair. The result holds the only copy of its private key.",
    args: named,
    readOnly: false,
    run: (client: Client, request) =>
      write(client, home(client, request), "CreateKeyPair", { KeyName: request.args.keyname }),
  }),
  import_keypair: defineFunction({
    doc: "Make a key pair from a public key.",
    args: named.extend({ file: text.describe("The public key's file") }),
    readOnly: false,
    async run(client: Client, request) {
      const { keyname: KeyName, file } = request.args;
      const key = readLocalFile(client, file);
      if (key.includes("PRIVATE KEY")) {
        throw new DriverError("fatal", `${file} is a private key, and was not sent`, {
          hint: "Give its .pub file.",
        });
      }
      const PublicKeyMaterial = Buffer.from(key).toString("base64");
      return write(client, home(client, request), "ImportKeyPair", { KeyName, PublicKeyMaterial });
    },
  }),
  show_keypair: defineFunction({
    doc: "Show a key pair.",
    args: named,
    readOnly: true,
    async run(client: Client, request) {
      const at = home(client, request);
      const query = { action: "DescribeKeyPairs", set: "keySet" };
      return withAddress(
        client,
        at,
        await describeAll(client, at, query, { KeyName: [request.args.keyname] }),
      );
    },
  }),
  delete_keypair: defineFunction({
    doc: "Delete a key pair.",
    args: named,
    readOnly: false,
    run: (client: Client, request) =>
      write(client, home(client, request), "DeleteKeyPair", { KeyName: request.args.keyname }),
  }),
};
