import { secret, text } from "@spindrift/core";
import { caFileSetting } from "@spindrift/http";
import * as z from "zod";

export const settings = z.object({
  url: z.url().describe("The address of the API"),
  project: text.describe("The project that holds the machines"),
  token: secret(text).describe("An API token for that project"),
  ca_file: caFileSetting,
});
export type Settings = z.output<typeof settings>;
