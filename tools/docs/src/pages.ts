import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import azure from "@spindrift/azure";
import { createDeployer } from "@spindrift/deploy";
import ec2 from "@spindrift/ec2";
import { createEngine, type Engine } from "@spindrift/engine";
import libvirt from "@spindrift/libvirt";
import napalmProxy from "@spindrift/napalm-proxy";
import proxmox from "@spindrift/proxmox";
import saltify from "@spindrift/saltify";
import { settingsTable, slice } from "./tables.ts";

export const ROOT: string = join(import.meta.dirname, "../../..");

/**
 * What stands between these two comments is generated:
 *
 *     <!-- generated: settings DRIVER provider|machine|deploy [FIRST..LAST] -->   or
 *     <!-- generated: file PATH -->
 *     <!-- end generated -->
 */
const REGION = /^(<!-- generated: (.+?) -->\n)[\s\S]*?^(<!-- end generated -->)$/gm;

export interface Page {
  readonly path: string;
  readonly written: string;
  readonly wanted: string;
}

/** An engine that has every driver and no configuration. */
export function openEngine(): Promise<Engine> {
  const drivers = { azure, ec2, libvirt, "napalm-proxy": napalmProxy, proxmox, saltify };
  return createEngine({ directory: import.meta.dirname, env: {}, drivers, deployer: createDeployer() });
}

async function generate(engine: Engine, instruction: string): Promise<string> {
  const [kind, subject = "", part, range] = instruction.split(" ");
  if (kind === "file") return `\`\`\`ts\n${readFileSync(join(ROOT, subject), "utf8")}\`\`\``;
  if (kind !== "settings" || (part !== "provider" && part !== "machine" && part !== "deploy")) {
    throw new Error(`Cannot generate "${instruction}"`);
  }
  const settings = (await engine.describeDriver(subject)).settings[part];
  return settingsTable(range ? slice(settings, range) : settings);
}

export async function regenerate(engine: Engine, page: string): Promise<string> {
  const bodies = await Promise.all(
    [...page.matchAll(REGION)].map(([, , what = ""]) => generate(engine, what)),
  );
  return page.replace(REGION, (_, start, _what, end) => `${start}\n${bodies.shift()}\n\n${end}`);
}

/** Each page under docs/, as it is and as it should be. */
export function readPages(engine: Engine): Promise<Page[]> {
  const names = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  return Promise.all(
    names.map(async (name) => {
      const path = join("docs", name);
      const written = readFileSync(join(ROOT, path), "utf8");
      return { path, written, wanted: await regenerate(engine, written) };
    }),
  );
}
