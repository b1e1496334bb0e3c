export { matchesGlob } from "@spindrift/jinja/python";
