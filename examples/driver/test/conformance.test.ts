import { testDriver } from "@spindrift/testkit";
import driver from "../src/index.ts";
import { harness } from "./harness.ts";

testDriver(driver, harness);
