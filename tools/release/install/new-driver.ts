import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "@spindrift/lab/scratch";
import { ROOT } from "../src/workspace.ts";
import { folder, GUARDED, npmInstall, run, SHELL, tarball, tarballs } from "./support.ts";

const guide = readFileSync(join(ROOT, "docs/writing-a-driver.md"), "utf8");
const blocks = (language) =>
  [...guide.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code);

export const newDriver = {
  async "the commands of writing-a-driver.md lead from nothing to an installed driver"() {
    const [create, check, serve, use, install] = blocks("sh");
    const [home, prefix] = [folder("author"), folder("author-prefix")];
    const driver = join(home, "spindrift-driver-nimbus");
    await npmInstall(["-g", "--prefix", prefix, tarball("spindrift")]);

    /** Runs a block as the reader would, with `~` and npm's global folder moved into the scratch folder. */
    async function follow(block, cwd) {
      let printed = "";
      for (const line of block.trim().split("\n")) {
        const command = line.replaceAll("~/", `${home}/`);
        if (command.startsWith("cd ")) cwd = command.slice(3);
        const base = /^npm (install|run setup)/.test(command) ? SHELL : GUARDED;
        const env = { ...base, PATH: `${prefix}/bin:${base.PATH}`, npm_config_prefix: prefix };
        printed += await run(["sh", "-c", command], { cwd, env });
      }
      return printed;
    }

    // The checkout is set up and packed already.
    await follow(`${create.replace("npm run setup\n", "").trim()} --tarballs ${tarballs}`, ROOT);
    const tested = await follow(check, ROOT);
    assert(Number(/Tests +(\d+) passed \(\1\)/.exec(tested)?.[1]) >= 15, tested);

    assert.match(serve, /^npm run --silent serve > /m);
    const server = spawn("node", ["--import", "tsx", "test/serve.ts"], {
      cwd: driver,
      env: GUARDED,
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      const [provider] = await once(server.stdout, "data", { signal: AbortSignal.timeout(120_000) });
      const named = [...blocks("yaml"), ...blocks("ts").filter((code) => code.startsWith("// ~/"))].map(
        (code) => [/^\S+ ~\/(.*)/.exec(code)[1], code],
      );
      writeFiles(home, { ...Object.fromEntries(named), "nimbus-demo/cloud.providers": String(provider) });
      const used = await follow(use, driver);
      assert.match(used, /^web2 +demo +srv-000\d +running/m);
      assert.match(used, /used:\s+2/);

      const installed = await follow(install, driver);
      assert.match(installed, /^web1 +demo +srv-000\d +running/m);
      const listed = JSON.parse(await follow("spindrift drivers -c ~/nimbus-demo --out json", home));
      assert.equal(listed.drivers.find(({ name }) => name === "nimbus").status, "ready");
      assert.doesNotMatch(readFileSync(join(home, "nimbus-demo/cloud"), "utf8"), /drivers/);
    } finally {
      server.kill();
    }
  },
};
