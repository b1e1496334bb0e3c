import { flag, integer, local, text } from "@spindrift/core";
import * as z from "zod";

const mac = text.pipe(
  z
    .string()
    .regex(/^([0-9a-f]{12}|[0-9a-f]{2}([^0-9a-f])([0-9a-f]{2}\2){4}[0-9a-f]{2})$/i, "expected a MAC address"),
);
const port = integer.pipe(z.int().min(1).max(65535));

/** The arguments of Salt's `network.wol`. */
const wakeUp = z.preprocess(
  (value) => (Array.isArray(value) ? value : [value]),
  z.tuple([mac, text.optional(), port.optional()]),
);

export const onDestroy = {
  remove_config_on_destroy: local(
    flag
      .default(true)
      .describe("A destroy stops and disables the minion, and removes its keys and /etc/salt/minion"),
  ),
  shutdown_on_destroy: local(flag.default(false).describe("A destroy shuts the host down")),
};

export const spec = z.object({
  ssh_host: local(text.optional().describe("The host's address or DNS name. Default: the machine's name")),
  wake_on_lan_mac: local(
    wakeUp
      .optional()
      .describe(
        "Wakes a host that does not answer: its MAC address, or a list of that, a broadcast address and a port",
      ),
  ),
  wol_sender_node: local(
    text.optional().describe("The minion that sends the wake-up packet. Default: this host"),
  ),
  wol_boot_wait: local(z.coerce.number().min(0).default(30).describe("Seconds to let a woken host boot")),
  ...onDestroy,
});

export type Spec = z.output<typeof spec>;
