import { describeCommands } from "./suites/commands.ts";
import { describeCredentials } from "./suites/credentials.ts";
import { describeFaults } from "./suites/faults.ts";
import { describeMachines } from "./suites/machines.ts";
import { describeResources } from "./suites/resources.ts";
import { describeOnMoto } from "./support.ts";

// moto takes seconds to load, so the suites share one.
describeOnMoto("the EC2 driver on moto", (sim) => {
  describeMachines(sim);
  describeResources(sim);
  describeFaults(sim);
  describeCredentials(sim);
  describeCommands(sim);
});
