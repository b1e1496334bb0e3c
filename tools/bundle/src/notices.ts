import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plugin } from "./plugin.ts";

/** Writes the licence of every library in a bundle beside it. A library without one fails the build. */
export const notices: Plugin = {
  name: "notices",
  setup(build) {
    build.initialOptions.metafile = true;
    build.onEnd(({ metafile }) => {
      if (!metafile) return;
      const files = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
      const outdir = build.initialOptions.outdir ?? "dist";
      mkdirSync(outdir, { recursive: true });
      writeFileSync(join(outdir, "THIRD-PARTY-NOTICES.txt"), noticesFor(files));
    });
  },
};

/** The licences of the libraries that these files belong to. */
export function noticesFor(files: readonly string[]): string {
  const folders = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const texts = [...new Set(folders)].map(notice).sort();
  return texts.map((text) => `${text}\n${"-".repeat(80)}\n\n`).join("");
}

function notice(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map(read);
  if (texts.length > 0) return `${name} ${version}\n\n${texts.join("\n\n")}\n`;
  if (!license) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const holder = author ? `, by ${author.name ?? author}` : "";
  return `${name} ${version}${holder}\n\nLicence: ${license} (https://spdx.org/licenses/${license}.html)\n`;
}
