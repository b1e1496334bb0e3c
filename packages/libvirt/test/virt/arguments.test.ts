import { describeKeys } from "@spindrift/core";
import { expect, test } from "vitest";
import driver from "../../src/index.ts";
import { cidr, ipAddress, toAddress } from "../../src/model/network/addresses.ts";
import { idSet, mac, memorySize } from "../../src/model/values.ts";
import { globMatcher } from "../../src/states/glob.ts";
import { connectTo } from "../support.ts";
import { requestFor } from "./harness.ts";

test.each([
  [memorySize, 512, 524_288],
  [memorySize, "1.5 GiB", 1_572_864],
  [memorySize, "2G", 2_097_152],
  [memorySize, "500 MB", 488_282],
  [memorySize, "0", undefined],
  [memorySize, "lots", undefined],
  [mac, "52:54:0:AB:c:01", "52:54:00:ab:0c:01"],
  [mac, 41_135_085_296, "52:54:00:12:34:56"],
  [mac, "52:54:00", undefined],
  [mac, 525_400_123_456, undefined],
  [idSet, "0-5,^2, 7,8", "0-1,3-5,7-8"],
  [idSet, [3, 1, 2], "1-3"],
  [idSet, "0-99999999999", undefined],
  [ipAddress, "2001:DB8:0::1", "2001:db8::1"],
  [ipAddress, "::ffff:192.0.2.1", "::ffff:192.0.2.1"],
  [ipAddress, "192.0.2.01", undefined],
  [ipAddress, "192.0.2.1/24", undefined],
])("reads value %#", (schema, written, expected) => {
  expect(schema.safeParse(written).data).toBe(expected);
});

test.each([
  ["ipv4", "192.0.2.0/024", "192.0.2.255"],
  ["ipv4", "192.0.2.1/24", undefined],
  ["ipv4", "192.0.2.1/32", undefined],
  ["ipv4", "192.0.2.0", undefined],
  ["ipv4", "2001:db8::/16", undefined],
  ["ipv6", "2001:db8::/112", "2001:db8::ffff"],
  ["ipv6", "192.0.2.0/64", undefined],
])("the %s network %s ends at %s", (family, written, last) => {
  const subnet = cidr(family).safeParse(written).data;
  expect(subnet && toAddress(subnet.end, family)).toBe(last);
});

test.each([
  ["web*", "web", true],
  ["web?", "web", false],
  ["*.a", "webxa", false],
  ["web[1-3]", "web2", true],
  ["web[!1-3]", "web2", false],
  ["a[]b]", "a]", true],
  ["a[", "a[", true],
  [`${"*a".repeat(40)}b`, "a".repeat(200), false],
])("the pattern %s", (pattern, name, expected) => {
  expect(globMatcher(pattern)(name)).toBe(expected);
});

test.each([
  ["virt.running", { username: "root" }, /SASL.*at username/s],
  ["virt.running", { cpu: { tuning: { cachetune: {} } } }, /not supported.*at cpu.tuning.cachetune/s],
  ["virt.running", { disks: [{ name: "a", sise: 1 }] }, /"sise".*at disks\[0\]/s],
  ["virt.running", { boot: { kernel: "http://127.0.0.1/k" } }, /absolute path.*at boot.kernel/s],
  ["virt.network_running", { bridge: null }, /at forward/],
  [
    "virt.network_running",
    { bridge: null, forward: null, ipv4_config: { cidr: "10.0.0.1/8" } },
    /no host bits/,
  ],
  ["virt.pool_running", { transient: true, autostart: true }, /at autostart/],
])("%s refuses %j by name", (state, args, message) => {
  expect(() => requestFor(driver.states[state], args)).toThrow(message);
});

test("every state takes null for each optional argument", () => {
  const required = { pool: "p", size: 1 };
  for (const state of Object.values(driver.states)) {
    const args = Object.fromEntries(
      describeKeys(state.args).keys.map(({ name }) => [name, required[name] ?? null]),
    );
    expect(state.args.safeParse(args).error).toBeUndefined();
  }
});

test("a URI with no host never means this machine when the target is remote", async () => {
  const list = driver.functions["virt.list_domains"];
  const client = connectTo("qemu+tcp://127.0.0.1:1/system");
  const asked = [];
  // Stands in for the transport, so that a wrong choice is seen and never dialled.
  const host = (uri) => ({ ...client.host(uri), call: async () => asked.push(uri) && [] });
  await list.run({ ...client, host }, requestFor(list, { connection: "qemu:///system" }));
  await expect(
    list.run({ ...client, host }, requestFor(list, { connection: "qemu:///session" })),
  ).rejects.toThrow("names no host");
  expect(asked).toEqual([undefined]);
  client.close();
});
