import { join } from "node:path";
import { scratch } from "@spindrift/lab/scratch";
import { expect, test } from "vitest";
import { createLoader, describeError } from "../src/index.ts";

const driver = (name, contract = 1) =>
  `export default { contract: ${contract}, name: "${name}", settings: { _zod: {} }, connect() {} };`;

const installed = (folder, name, source) => ({
  [`${folder}/node_modules/${name}/package.json`]: JSON.stringify({
    name,
    type: "module",
    exports: { import: "./main.js" },
  }),
  [`${folder}/node_modules/${name}/main.js`]: source,
});

const own = { azure: ["azurearm", "azurerm"], proxmox: [] };

function loaderIn(files, options = {}) {
  const root = scratch(files);
  return createLoader({
    configDir: join(root, "config"),
    programDir: join(root, "program"),
    own,
    ...options,
  });
}

const failure = (loader, name) =>
  loader.load(name).then(
    () => expect.unreachable(),
    (error) => ({ code: error.code, text: describeError(error) }),
  );

test("the config directory comes before the program's, and our scope before the community's prefix", async () => {
  const loader = loaderIn({
    ...installed("config", "@spindrift/one", driver("config's")),
    ...installed("program", "@spindrift/one", driver("program's")),
    ...installed("config", "spindrift-driver-two", driver("community's")),
    ...installed("program", "@spindrift/two", driver("ours")),
    ...installed("program", "spindrift-driver-three", driver("third")),
  });
  const loaded = await Promise.all(["one", "two", "three"].map(loader.load));
  expect(loaded.map(({ name }) => name)).toEqual(["config's", "ours", "third"]);
});

test("an entry under drivers: wins, as a file, a folder or a package", async () => {
  const loader = loaderIn(
    {
      ...installed("config", "@spindrift/file", driver("shadowed")),
      ...installed("config", "other", driver("package")),
      "config/drivers/file.mjs": driver("file"),
      "config/folder/package.json": '{"name": "x", "type": "module", "exports": "./lib/x.js"}',
      "config/folder/lib/x.js": driver("folder"),
    },
    { drivers: { file: "drivers/file.mjs", folder: "./folder", package: "other" } },
  );
  for (const name of ["file", "folder", "package"]) expect((await loader.load(name)).name).toBe(name);
});

test("Salt's names for a driver load one copy of it", async () => {
  const loader = loaderIn(installed("program", "@spindrift/azure", driver("azure")));
  expect(await loader.load("azurearm")).toBe(await loader.load("azurerm"));
});

test("a driver in the working directory is not found, and the message names its tarball", async () => {
  // This checkout, which is the working directory, has the package.
  const { code, text } = await failure(loaderIn({}), "proxmox");
  expect(code).toBe("driver-missing");
  expect(text).toContain("./tarballs/spindrift-proxmox-*.tgz");
});

test("no package is made up for a driver that nobody has named", async () => {
  const { code, text } = await failure(loaderIn({}), "digital_ocean");
  expect(code).toBe("driver-missing");
  expect(text).not.toMatch(/spindrift-driver|@spindrift|npm/);
});

test.each([
  ["another contract", driver("bad", 2), "written for contract 2"],
  ["no default export", "export const name = 1;", "default export is not a driver"],
  ["a throw", "throw new RangeError('boom');", "RangeError: boom"],
  ["a missing dependency", "import 'left-out';", "left-out"],
  [
    "no connect",
    "export default { contract: 1, name: 'x', settings: { _zod: {} } };",
    "connect: expected a function",
  ],
  ["an import that hangs", "await new Promise(() => {});", "did not finish within 3 s"],
])("a driver with %s is named, and spoils no other", async (_, source, cause) => {
  const files = {
    ...installed("config", "spindrift-driver-bad", source),
    ...installed("config", "spindrift-driver-good", driver("good")),
  };
  const loader = loaderIn(files, { importTimeoutMs: 3000 });
  const { code, text } = await failure(loader, "bad");
  expect(code).toBe("driver-broken");
  expect(text).toContain('Driver "bad" failed to load');
  expect(text).toContain(cause);
  expect((await loader.load("good")).name).toBe("good");
});

test("a package whose entry file is missing is broken, not absent", async () => {
  const loader = loaderIn({
    "config/node_modules/@spindrift/ec2/package.json": '{"exports": "./dist/index.js"}',
  });
  expect((await failure(loader, "ec2")).code).toBe("driver-broken");
});
