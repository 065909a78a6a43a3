import type { PodObject } from "../kube/kinds";
import { commandOf } from "../kubelet/jobs";
import type { Outcome } from "../kubelet/pod-status";
import type { Host } from "../model/context";
import { currentName } from "./etcd";

/** A setting of k3s's service that lasts until the next boot, and keeps a removed etcd member from starting. */
export const stayOut = "/run/systemd/system/k3s.service.d/stay-out.conf";

/** A server gives callers on loopback etcd's own list, or an error (k3s, pkg/etcd/etcd.go, infoHandler). */
function listMembers({ spec }: PodObject, host: Host, members: readonly Host[]): Outcome {
  if (!spec?.hostNetwork || host.restarting || !members.includes(host)) {
    return { phase: "Failed", message: "curl: (7) Failed to connect to 127.0.0.1 port 6443" };
  }
  const list = members.map((member, index) => ({
    ID: index + 1,
    name: currentName(member),
    peerURLs: [`https://${member.address}:2380`],
    clientURLs: [`https://${member.address}:2379`],
  }));
  return { phase: "Succeeded", message: JSON.stringify({ members: list }) };
}

/** What a pod does to its host's etcd member, if anything. */
export function etcdCommand(pod: PodObject): ((host: Host, members: readonly Host[]) => Outcome) | undefined {
  const command = commandOf(pod);
  if (command.includes("https://127.0.0.1:6443/db/info")) return (host, members) => listMembers(pod, host, members);
  if (!command.includes("stay-out.conf")) return undefined;
  return (host) => {
    host.files.set(stayOut, command);
    return { phase: "Succeeded" };
  };
}
