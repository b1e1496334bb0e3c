// Edits that need hardware or a server which the lab's daemon does not have.
import { expect, test } from "vitest";
import { parseXml, serializeXml, valueAt } from "../../src/api/xml.ts";
import { editDisks } from "../../src/model/disk/declaration.ts";
import { editHostDevices } from "../../src/model/hardware/devices.ts";

const domainWith = (device) => parseXml(`<domain><devices>${device}</devices></domain>`);

test("a host device that libvirt does not manage is left as it is", () => {
  const device = (managed, more = "") =>
    `<hostdev type="pci" managed="${managed}"><source><address bus="0x04"/></source>${more}</hostdev>`;
  const domain = domainWith(device("no", '<rom bar="off"/>'));
  editHostDevices(domain, [parseXml(device("yes"))]);
  expect(serializeXml(domain)).toContain(device("no", '<rom bar="off"/>'));
});

test.each([
  ["a.test", "secret"],
  ["b.test", undefined],
])("a CD that moves from a.test to %s has the cookie %s", (server, cookie) => {
  const source = (name, host, more = "") =>
    `<source protocol="https" name="${name}"><host name="${host}"/>${more}</source>`;
  const old = source("/1.iso", "a.test", '<cookies><cookie name="c">secret</cookie></cookies>');
  const domain = domainWith(`<disk type="network" device="cdrom">${old}</disk>`);
  const wanted = {
    declared: { device: "cdrom" },
    type: "network",
    source: parseXml(source("/2.iso", server)),
  };
  editDisks(domain, [{ ...wanted, location: `https://${server}/2.iso`, format: "raw" }], []);
  expect(valueAt(domain, "devices/disk/source/cookies/cookie")).toBe(cookie);
});
