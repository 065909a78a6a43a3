/** The front door for the user's own workloads. */
import { defaulted } from "../values";
import { foreignNamespaces } from "./app-access";

export const ingress = defaulted({
  namespaces: foreignNamespaces.describe(
    "Namespaces whose Ingress objects of the class `clawfleet` are served. `up` makes those that are missing.",
  ),
}).describe("Serves your own workloads at the site's address, under names of their own.");
