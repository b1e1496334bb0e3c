import { join } from "node:path";
import { project } from "./support.ts";

const machineOf = (machine, index) => ({
  scope: "s",
  id: String(index + 1),
  incarnation: "",
  state: "running",
  status: "up",
  size: "",
  image: "",
  privateIps: [`192.0.2.${index + 1}`],
  publicIps: [],
  details: {},
  ...machine,
});

/** A project whose driver "fixed" lists these machines on the provider "here", and touches no network. */
export function listingProject(machines, { gaps = [], provider = {}, files = {} } = {}) {
  return project({
    cloud: "drivers: {fixed: ./fixed.mjs}",
    "cloud.providers": JSON.stringify({ here: { driver: "fixed", ...provider } }),
    "fixed.mjs": `import * as z from ${JSON.stringify(join(import.meta.dirname, "../node_modules/zod/index.js"))};
      const no = () => { throw new Error("unused"); };
      const list = async () => (${JSON.stringify({ machines: machines.map(machineOf), gaps })});
      const read = async (_, { machine }) => machine;
      export default { contract: 1, name: "fixed", settings: z.object({}), connect: () => ({}),
        machines: { spec: z.object({}), list, read, create: no, mark: no, destroy: no } };`,
    ...files,
  });
}
