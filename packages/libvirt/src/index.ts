import { defineDriver } from "@spindrift/core";
import { connect, ping } from "./api/index.ts";
import { grains } from "./functions/host.ts";
import { functions } from "./functions/index.ts";
import { machines } from "./kinds/machine/index.ts";
import { parseAddress, settings } from "./settings.ts";
import { states } from "./states/index.ts";

export default defineDriver({
  contract: 1,
  name: "libvirt",
  settings,
  options: ["virt"],
  connect,
  close: async (client) => client.close(),
  ping,
  grains,
  otherHost({ url }) {
    const { transport, host, port, label } = parseAddress(url);
    // A port of its own on loopback is most likely a tunnel.
    return transport === "unix" || (/^(localhost|127\.0\.0\.1|::1)$/.test(host) && !port) ? undefined : label;
  },
  machines,
  functions,
  states,
});
