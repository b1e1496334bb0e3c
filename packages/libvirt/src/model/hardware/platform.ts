// How a domain boots and keeps time.
import { flag, integer, text } from "@spindrift/core";
import * as z from "zod";
import { append, element, ensure, findAll, remove, valueAt, type XmlElement } from "../../api/xml.ts";
import { fromEntries, type Item, put, putAttribute, putAttributes, putItems, putText } from "../edit.ts";
import { fields, hostPath, whole, words, yesNo } from "../values.ts";

export const boot = fields({
  kernel: hostPath,
  initrd: hostPath,
  cmdline: text,
  loader: hostPath,
  nvram: hostPath,
  efi: flag,
});

export const bootDevices = words.pipe(z.array(z.enum(["hd", "cdrom", "network", "fd"])).min(1));

const timer = fields({
  track: text,
  tickpolicy: text,
  frequency: whole,
  mode: text,
  present: yesNo,
  slew: whole,
  threshold: whole,
  limit: whole,
});

export const clock = fields({
  utc: flag,
  timezone: text,
  adjustment: z.union([z.literal("reset"), integer]),
  timers: z.record(z.string(), timer.nullable()),
}).refine(
  ({ timezone, adjustment }) => !(timezone && typeof adjustment === "number"),
  "expected a timezone or an adjustment, not both",
);

export const hypervisorFeatures = fields({ "kvm-hint-dedicated": flag });

/** libvirt turns firmware="efi" into a loader: on start, or in later versions on define. */
export function hasEfi(definition: XmlElement): boolean {
  return valueAt(definition, "os/@firmware") === "efi" || valueAt(definition, "os/loader/@type") === "pflash";
}

export function editBoot(domain: XmlElement, wanted: z.output<typeof boot>): void {
  const { loader, nvram, efi } = wanted;
  for (const key of ["kernel", "initrd", "cmdline"] as const) putText(domain, `os/${key}`, wanted[key]);
  const isEfi = hasEfi(domain);
  const newLoader = loader && loader !== valueAt(domain, "os/loader");
  if (newLoader && isEfi) {
    // The guest's variables stay where they are. A template that libvirt chose went with its own loader.
    if (valueAt(domain, "os/@firmware")) put(domain, "os/nvram", { template: null });
    put(domain, "os", { firmware: null });
    remove(domain, "os/firmware");
  } else if (newLoader || (efi === false && isEfi && !loader)) {
    put(domain, "os", { firmware: null });
    for (const name of ["firmware", "loader", "nvram"]) remove(domain, `os/${name}`);
  }
  if (efi && !isEfi && !loader) {
    put(domain, "os", { firmware: "efi" });
    remove(domain, "os/loader");
  }
  if (newLoader) {
    const readonly = valueAt(domain, "os/loader/@readonly") ?? "yes";
    put(domain, "os/loader", { readonly, type: "pflash", format: null });
    putText(domain, "os/loader", loader);
  }
  if (loader === null && !efi) remove(domain, "os/loader");
  if (nvram || !efi) putAttribute(domain, "os/nvram", "template", nvram);
}

export function editBootDevices(domain: XmlElement, devices: readonly string[]): void {
  const found = findAll(domain, "os/boot").map(({ attributes }) => attributes.dev);
  if (found.join() === devices.join()) return;
  remove(domain, "os/boot");
  // libvirt allows an order here or on the devices, not both.
  remove(domain, "devices/*/boot");
  for (const dev of devices) append(ensure(domain, "os"), element("boot", { dev }));
}

function timerItem(name: string, { slew, threshold, limit, ...rest }: z.output<typeof timer>): Item {
  // libvirt leaves out a limit of 0.
  const limits = Object.entries({ slew, threshold, limit }).map(([key, value]) => [
    key,
    value === 0 ? null : value,
  ]);
  return {
    key: { name },
    edit(found) {
      putAttributes(found, rest);
      // libvirt refuses the limits under any other policy.
      if (found.attributes.tickpolicy !== "catchup") remove(found, "catchup");
      put(found, "catchup", Object.fromEntries(limits));
    },
  };
}

export function editClock(domain: XmlElement, wanted: z.output<typeof clock>, live: boolean): void {
  const { utc, timezone, adjustment } = wanted;
  const offset = valueAt(domain, "clock/@offset");
  const local =
    utc === undefined ? (valueAt(domain, "clock/@basis") ?? offset) === "localtime" : utc === false;
  const basis = local ? "localtime" : "utc";
  const plain = { basis: null, adjustment: null, timezone: null };
  if (timezone) put(domain, "clock", { ...plain, offset: "timezone", timezone });
  else if (typeof adjustment === "number") {
    // A running guest moves its own clock, and libvirt restates that against UTC.
    put(domain, "clock", live ? { offset: "variable" } : { ...plain, offset: "variable", basis, adjustment });
  } else if (offset === "variable" && adjustment === undefined) {
    if (!live && utc !== undefined) put(domain, "clock", { basis });
  } else if ([utc, timezone, adjustment].some((value) => value !== undefined)) {
    put(domain, "clock", { ...plain, offset: basis, adjustment: live ? undefined : (adjustment ?? null) });
  }
  const timers = fromEntries(wanted.timers, timerItem);
  if (timers?.length && !valueAt(domain, "clock/@offset")) put(domain, "clock", { offset: "utc" });
  putItems(domain, "clock/timer", timers);
}

export function editFeatures(domain: XmlElement, wanted: z.output<typeof hypervisorFeatures>): void {
  const path = "features/kvm/hint-dedicated";
  const on = wanted["kvm-hint-dedicated"];
  if (on === undefined || Boolean(on) === (valueAt(domain, `${path}/@state`) === "on")) return;
  put(domain, path, { state: on ? "on" : "off" });
}
