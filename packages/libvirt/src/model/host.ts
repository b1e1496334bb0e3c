// What a host can run.
import type { Session } from "../api/index.ts";
import { findAll, valueAt, type XmlElement } from "../api/xml.ts";

/** Of the provider's own host, which is asked once. */
export function capabilities(session: Session): Promise<XmlElement> {
  return session.once("capabilities", (shared) => shared.xml("connectGetCapabilities", {}));
}

type GuestType = Readonly<Record<"vm_type" | "os_type" | "arch", string | undefined>>;

export function guestTypes(capabilities: XmlElement): GuestType[] {
  return findAll(capabilities, "guest").flatMap((guest) =>
    findAll(guest, "arch/domain").map(({ attributes }) => ({
      vm_type: attributes.type,
      os_type: valueAt(guest, "os_type"),
      arch: valueAt(guest, "arch/@name"),
    })),
  );
}

/** What the host can give a domain like this one. libvirt refuses an emulator, a machine type or a hypervisor that it lacks. */
export function readDomainCapabilities(session: Session, definition: XmlElement): Promise<XmlElement> {
  return session.xml("connectGetDomainCapabilities", {
    emulator: valueAt(definition, "devices/emulator"),
    arch: valueAt(definition, "os/type/@arch"),
    machine: valueAt(definition, "os/type/@machine"),
    type: definition.attributes.type,
  });
}
