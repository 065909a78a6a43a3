import { showCpu, showMib } from "../../config/values/quantities";
import type { Room } from "../../plan/fleet/reservations";

/** A container's requests or limits, as Kubernetes writes them. */
export const toQuantities = ({ cpuMilli, memoryMib }: Room) => ({ cpu: showCpu(cpuMilli), memory: showMib(memoryMib) });
