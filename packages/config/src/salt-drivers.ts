// What Salt's files mean by a driver's name, which must be known before any driver is loaded.
import type { Config, Provider } from "./types.ts";

/** The drivers that come with spindrift, each with the other names that Salt gives it. */
export const OWN_DRIVERS: Readonly<Record<string, readonly string[]>> = {
  proxmox: [],
  ec2: [],
  azure: ["azurearm", "azurerm"],
  libvirt: [],
  saltify: [],
  "napalm-proxy": ["napalm"],
};

/** The one whose Python runs a site's own external pillars. */
export const PYTHON_DRIVER = "napalm-proxy";

const NOT_PORTED =
  `aliyun clc cloudstack digitalocean digital_ocean dimensiondata gce gogrid hetzner joyent linode lxc nova
  oneandone opennebula openstack packet parallels profitbricks pyrax qingcloud scaleway softlayer
  softlayer_hw tencentcloud vagrant virtualbox vmware vultr vultrpy xen`.split(/\s+/);

/** What to do about one of Salt's drivers that has no counterpart here. */
export function adviceOnDriver(name: string): string | undefined {
  if (name === "msazure")
    return "Classic Azure is retired. Write `driver: azure`, with a Resource Manager login.";
  if (["aws", "libcloud_aws", "botocore_aws"].includes(name)) return "Write `driver: ec2`.";
  return NOT_PORTED.includes(name) ? "Go on using salt-cloud for this provider." : undefined;
}

/** Salt's ec2 driver alone lets the main file's location beat all others, so that is where its machines are. */
export function overridingLocation({ main }: Config, { driver }: Provider): string | undefined {
  const { location } = main.values;
  return driver === "ec2" && typeof location === "string" ? location : undefined;
}
