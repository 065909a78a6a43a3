import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";

/**
 * An error that ends the program with its message and no stack trace. Pulumi also inspects such an error, with all that
 * its promises lead to, which would take half a minute.
 */
export const runError = (message: string): Error =>
  Object.assign(new pulumi.RunError(message), { [inspect.custom]: () => message });
