// What a change to a community leaves as it was.
import { describeWith } from "@spindrift/lab/needs";
import { describe, expect, test } from "vitest";
import { communitiesIn, communityChange } from "../src/model/dialects/communities.ts";
import { iosxr } from "../src/model/dialects/iosxr.ts";
import { nxos } from "../src/model/dialects/nxos.ts";
import { linesOf } from "../src/model/edits.ts";
import { createHost, python } from "./support.ts";

const PREFIX = "snmp-server community ";
const textOf = (lines) => lines.map((line) => PREFIX + line).join("\n");

describeWith([python], "communities on a device", () => {
  const { start } = createHost();

  test.each([
    ["eos", "netsnmp.managed"],
    ["eos", "snmp.update_config"],
    ["ios", "netsnmp.managed"],
  ])("on %s, %s keeps views and acls", async (vendor, name) => {
    const [ro, rw] = vendor === "ios" ? ["RO", "RW"] : ["ro", "rw"];
    const config = textOf([
      `a view LIMITED ${ro} ipv6 V6 10`,
      `b ${ro} ipv6 V6 10`,
      `c view LIMITED ${rw} ipv6 V6 10`,
      `d ${rw} 10`,
    ]);
    const { sim, state, call } = await start(vendor, { device: { config } });
    const community = { a: { mode: "rw" }, b: { acl: "20" }, c: { mode: "rw", acl: "" }, d: { acl: "20" } };
    const isState = name === "netsnmp.managed";
    const outcome = await (isState ? state(name, { config: { community } }) : call(name, { community }));
    expect(outcome.result, outcome.comment).toBe(true);
    expect(
      sim
        .runningConfig()
        .match(/(?<=^snmp-server community ).*/gm)
        .sort(),
    ).toEqual([
      `a view LIMITED ${rw} ipv6 V6 10`,
      `b ${ro} ipv6 V6 20`,
      `c view LIMITED ${rw} ipv6 V6`,
      // To the state, as in Salt, no mode means read-only.
      `d ${isState ? ro : rw} 20`,
    ]);
  });
});

describe("communities in text", () => {
  function change(vendor, running, want) {
    const current = communitiesIn(textOf(running.split("|")), { iosxr, nxos }[vendor].snmp.running);
    const { next } = communityChange(want, current.get("m"));
    const lines = linesOf(vendor, { do: "setSnmp", snmp: { community: { m: next } }, current });
    return lines.join("|").replaceAll(PREFIX, "");
  }
  const both = "m group vdc-operator|m use-ipv4acl V4 use-ipv6acl V6";

  test.each([
    [
      "iosxr",
      "m view V RO SystemOwner IPv4 A IPv6 B",
      { mode: "rw" },
      "m view V RW SystemOwner IPv4 A IPv6 B",
    ],
    ["iosxr", "m RW IPv6 B", { acl: "N" }, "m RW IPv4 N IPv6 B"],
    ["iosxr", "m RO SDROwner A", { acl: "N" }, "m RO SDROwner N"],
    ["nxos", both, { acl: "N" }, "m group vdc-operator|m use-ipv4acl N use-ipv6acl V6"],
    ["nxos", both, { mode: "rw", acl: "" }, "m group network-admin|m use-ipv6acl V6"],
    ["nxos", "m group network-operator|m use-acl A", { mode: "rw" }, "m group network-admin|m use-acl A"],
  ])("%s %s with %j", (vendor, running, want, lines) => {
    expect(change(vendor, running, want)).toBe(lines);
  });

  test.each([
    ["iosxr", "encrypted 0A1B RO A", "encrypted"],
    ["iosxr", "m RO novel A B", "does not know"],
    ["nxos", "m group custom", "custom"],
  ])("%s refuses to change %s", (vendor, running, reason) => {
    expect(() => change(vendor, running, { mode: "ro" })).toThrow(reason);
  });
});
