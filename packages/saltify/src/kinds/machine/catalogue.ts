import type { DriverFunction } from "@spindrift/core";
import * as z from "zod";
import type { Client } from "../../api/client.ts";

const args = z.object({});

export const images: DriverFunction<Client> = {
  doc: "Lists the provider's profiles, which Salt takes for its images.",
  args,
  readOnly: true,
  run: async ({ hosts }) => ({ Profiles: hosts.profiles() }),
};

export const sizes: DriverFunction<Client> = {
  doc: "Lists nothing, since a host has the size that it has.",
  args,
  readOnly: true,
  run: async () => ({}),
};

export const locations: DriverFunction<Client> = {
  ...sizes,
  doc: "Lists nothing, since a host is where it is.",
};
