import { anyMapping, describeError } from "@spindrift/core";
import * as z from "zod";
import { parseAddress } from "./api/rpc/address.ts";

export const settings = z.object({
  url: z
    .string()
    .superRefine((uri, context) => {
      try {
        parseAddress(uri);
      } catch (error) {
        context.addIssue({ code: "custom", message: describeError(error) });
      }
    })
    .describe("The libvirt URI, such as qemu:///system or qemu+ssh://user@host/system."),
  virt: anyMapping
    .optional()
    .describe("Salt's `virt` options for this host: disk and nic profiles, and images."),
});

export type Settings = z.output<typeof settings>;
