// The disk from which cloud-init's NoCloud source reads a machine's name, keys and user data.
import { type ConnectContext, DriverError, describeError, readText } from "@spindrift/core";
import { fatal } from "../../../api/index.ts";
import { element, findAll, type XmlElement } from "../../../api/xml.ts";
import { SEED_SERIAL } from "../../../model/disk/drives.ts";
import { buildIso } from "../../../model/disk/iso.ts";
import { addDevice } from "../../../model/hardware/devices.ts";
import type { Spec } from "../spec.ts";

/** A virtio disk and not a CD, because the kernels of several cloud images have no driver for one. */
export function addSeedDisk(definition: XmlElement): XmlElement {
  const taken = new Set(findAll(definition, "devices/disk/target").map(({ attributes }) => attributes.dev));
  // From the end, so that a disk added later can have the next letter.
  const dev = [..."zyxwvutsrqponmlkjihgfedcba"]
    .map((letter) => `vd${letter}`)
    .find((name) => !taken.has(name));
  const parts = [
    element("target", { dev, bus: "virtio" }),
    element("readonly"),
    element("serial", {}, SEED_SERIAL),
  ];
  return addDevice(definition, element("disk", { device: "disk" }, ...parts));
}

export function publicKeys(spec: Spec, { resolvePath }: ConnectContext): string[] {
  const texts = [...(spec.ssh_authorized_keys ?? [])];
  if (spec.ssh_pubkey_file) {
    try {
      texts.push(readText(resolvePath(spec.ssh_pubkey_file)));
    } catch (cause) {
      throw new DriverError("fatal", `Cannot read ssh_pubkey_file: ${describeError(cause)}`, { cause });
    }
  }
  if (texts.some((text) => text.includes("PRIVATE KEY-----"))) {
    throw fatal("A private key is given where a public one belongs", "Use the .pub file.");
  }
  const lines = texts.flatMap((text) => text.split("\n")).map((line) => line.trim());
  return lines.filter((line) => line && !line.startsWith("#"));
}

export function buildSeed(uuid: string, name: string, keys: readonly string[], userdata?: Buffer): Buffer {
  const hostname = name.replace(/[^A-Za-z0-9.-]+/g, "-");
  // JSON is YAML. With the keys here, the user data is the user's alone and needs no merging.
  const metadata = { "instance-id": uuid, "local-hostname": hostname, "public-keys": keys };
  return buildIso("cidata", {
    "meta-data": Buffer.from(`${JSON.stringify(metadata)}\n`),
    "user-data": userdata?.length ? userdata : Buffer.from("#cloud-config\n{}\n"),
  });
}
