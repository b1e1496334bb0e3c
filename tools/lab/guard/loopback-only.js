// Loaded into every test and every Node process that a test starts. Refuses before any packet is sent.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { isIP, Socket } from "node:net";
import { isAllowed } from "./destinations.js";

function refuse(host) {
  if (isAllowed(host, process.env.SPINDRIFT_TEST_NETWORKS)) return;
  throw new Error(`Tests stay on this machine: refused to reach ${host}`);
}

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  const [first, second] = Array.isArray(args[0]) ? args[0] : args;
  if (typeof first !== "object") refuse(typeof second === "string" ? second : "localhost");
  else if (!first.path) refuse(first.host ?? "localhost");
  return connect.apply(this, args);
};

for (const resolver of [dns, dns.promises]) {
  const lookup = resolver.lookup;
  resolver.lookup = (host, ...rest) => {
    if (!isIP(host)) refuse(host);
    return lookup(host, ...rest);
  };
}
syncBuiltinESMExports();
