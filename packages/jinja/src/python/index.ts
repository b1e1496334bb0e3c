// An entry point of its own, so that a command can match targets without loading the interpreter.
export { type Address, contains, networkOf, parseAddress } from "./ipaddress.ts";
export { compileRegex, type RegexOptions } from "./regex.ts";
