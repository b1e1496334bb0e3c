import { expect, onTestFinished, test } from "vitest";
import { startEos, startIos, startJunos } from "../src/index.ts";

const starters = { eos: () => startEos({ transport: "http" }), ios: startIos, junos: startJunos };

test.each([
  ["eos", "ntp server 192.0.2.1\nntp authenticate", "no ntp", "ntp "],
  ["ios", "ntp peer 192.0.2.1\nntp source Loopback0", "no ntp", "ntp "],
  ["eos", "route-map IN permit 10\nset metric 5\nroute-map IN deny 20", "no route-map IN", "route-map"],
  ["eos", "ip community-list regexp OWN permit 64500:.*", "no ip community-list OWN", "community-list"],
  ["ios", "policy-map slow\nclass bulk\npolice cir 8000\nexceed-action drop", "no policy-map slow", "police"],
  ["junos", "set system login class ops permissions all", "delete system login class ops", "class ops"],
  ["junos", "set policy-options route-filter-list own 192.0.2.0/24 exact", "delete policy-options", "exact"],
])("%s takes %j, and loses all of it to %j", async (vendor, lines, removal, trace) => {
  const device = await starters[vendor]();
  onTestFinished(() => device.close());
  device.configure(lines);
  expect(device.runningConfig()).toContain(trace);
  device.configure(removal);
  expect(device.runningConfig()).not.toContain(trace);
});
