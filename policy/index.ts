import { PolicyPack } from "@pulumi/policy";
import { policies } from "./policies";

new PolicyPack("clawfleet", { policies: policies() });
