export { bundle as default } from "../../tsup.base.ts";
