import { bytes, fixed, flag, integer, local, observed, oneOrMany, sentFile, text } from "@spindrift/core";
import * as z from "zod";

const upTo = (max: number): z.ZodOptional<z.ZodType<number>> =>
  integer.pipe(z.int().min(1).max(max)).optional();
/** Old profiles say `image: ''` because salt-cloud once demanded the key. */
const name = text.transform((value) => value || undefined).optional();

export const spec = z
  .object({
    base_domain: observed(
      name.describe("The domain to clone. It must be shut off.").meta({ examples: ["debian-base"] }),
    ),
    image: observed(
      name.describe(
        "A cloud image on the host: a volume in `pool`, POOL/VOLUME, or a volume's absolute path.",
      ),
    ),
    image_file: observed(
      sentFile(
        name.describe(
          "A qcow2 or raw cloud image on the machine that runs spindrift. It is uploaded to `pool` once.",
        ),
      ),
    ),
    clone_strategy: observed(
      z
        .enum(["full", "quick"])
        .optional()
        .describe(
          "full copies each disk, and quick makes a qcow2 overlay. Default: full for base_domain, quick for an image.",
        ),
    ),
    pool: observed(
      name.describe(
        "Where new volumes go: a dir, fs, netfs, logical or zfs pool. Default: beside their source, or `default` for image_file.",
      ),
    ),
    disk_size: observed(upTo(2 ** 20).describe("GiB to grow the first disk to. Default: the source's size.")),
    cpu: observed(upTo(4096).describe("Virtual CPUs. Default: as the base has, or 1.")),
    mem: observed(upTo(2 ** 30).describe("Memory in MiB. Default: as the base has, or 1024.")),
    network: observed(
      name.describe("The libvirt network of the first interface. Default: as the base has, or `default`."),
    ),
    bridge: observed(name.describe("A bridge on the host, instead of `network`.")),
    vm_type: observed(
      z
        .enum(["kvm", "qemu"])
        .optional()
        .describe("kvm or qemu. Default: as the base has, or kvm if the host offers it."),
    ),
    efi: observed(flag.optional().describe("Boots an image with UEFI. Default: true on ARM, else false.")),
    ip_source: local(
      z
        .enum(["ip-learning", "qemu-agent"])
        .default("ip-learning")
        .describe(
          "ip-learning reads DHCP leases, or failing that the guest agent; qemu-agent reads only the agent.",
        ),
    ),
    validate_xml: local(flag.default(true).describe("Has libvirt check the definition against its schema.")),
    ssh_authorized_keys: fixed(
      oneOrMany(z.string().trim().min(1))
        .optional()
        .describe("Public keys for cloud-init to give the image's default user."),
    ),
    ssh_pubkey_file: fixed(
      sentFile(name.describe("A file on this machine with more such keys, one to a line.")),
    ),
    userdata: fixed(bytes.optional().describe("User data for cloud-init.")),
  })
  .superRefine((keys, context) => {
    const refuse = (key: string, message: string): void =>
      context.addIssue({ code: "custom", path: [key], message });
    if (!keys.base_domain && !keys.image && !keys.image_file)
      refuse("base_domain", "set base_domain, image or image_file");
    if (keys.image_file && (keys.base_domain || keys.image))
      refuse("image_file", "cannot be set together with base_domain or image");
    if (keys.network && keys.bridge) refuse("bridge", "cannot be set together with network");
  });

export type Spec = z.output<typeof spec>;

/** What a machine is made from. As in Salt, `base_domain` wins over an `image` left in the profile. */
export function sourceOf({ base_domain, image, image_file }: Spec): { field: string; value: string } {
  if (base_domain) return { field: "base_domain", value: base_domain };
  return image ? { field: "image", value: image } : { field: "image_file", value: image_file ?? "" };
}
