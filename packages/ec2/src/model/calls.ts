import {
  DriverError,
  describeError,
  type Json,
  type JsonObject,
  type Operation,
  oneOrMany,
  readText,
  text,
} from "@spindrift/core";
import { FAILSAFE_SCHEMA, load, mergeTag, nullCoreTag } from "js-yaml";
import * as z from "zod";
import type { Client, Place } from "../api/client.ts";
import { endpointOf } from "../api/endpoints.ts";

export const noArgs = z.object({});

export const commaList = oneOrMany(text).transform((list) =>
  list.flatMap((item) => item.split(",")).map((item) => item.trim()),
);

/** Functions work in the provider's own region. */
export function home(client: Client, { signal }: Operation): Place {
  return { region: client.settings.location, signal };
}

/** Many of Salt's functions return their results paired with the address that was asked. */
export function withAddress(client: Client, { region }: Place, results: readonly Json[]): Json {
  return [results, endpointOf(client.settings, "ec2", region).href];
}

/** Sends a write, and gives its reply in the form of `withAddress`. */
export async function write(client: Client, at: Place, action: string, params: JsonObject): Promise<Json> {
  const { requestId: _, return: __, ...result } = await client.ec2(at, action, params);
  return withAddress(client, at, Object.keys(result).length > 0 ? [result] : []);
}

export function readLocalFile(client: Client, path: string): string {
  try {
    return readText(client.context.resolvePath(path));
  } catch (error) {
    throw new DriverError("fatal", `Cannot read ${path}: ${describeError(error)}`, { cause: error });
  }
}

/** Leaves `1.10` as text, for a schema to make a number of only where it wants one. */
const AS_WRITTEN = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

/** A value that may still be the YAML text that was typed. */
export function fromYaml<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value, context) => {
    try {
      return typeof value === "string" ? load(value, { maxAliases: 100, schema: AS_WRITTEN }) : value;
    } catch (error) {
      context.addIssue({ code: "custom", message: `is not YAML: ${describeError(error)}` });
      return z.NEVER;
    }
  }, schema);
}
