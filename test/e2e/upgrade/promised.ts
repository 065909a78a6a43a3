/** What no upgrade may replace or delete. */
export const PROMISED = new Set([
  ...["Server", "Network", "NetworkSubnet", "LoadBalancer", "Volume", "PrimaryIp", "PlacementGroup"],
  ...["PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"],
  ...["SelfSignedCert", "PrivateKey", "RandomPassword"],
  // Deleting a Member drains its node, and ApiReady stands for the cluster.
  ...["Member", "ApiReady"],
  // A new RandomId moves the backups to another folder.
  "RandomId",
  // Made anew, these would forget what the stack may not change, run a restore again, or delete what they clean up.
  ...["Guard", "Gate", "Origin", "FirstValues", "LoadedDatabase", "RestoredVolumes"],
  ...["CsiVolumes", "UserNamespaces", "LonghornUninstall", "AutoscaledServers", "AutoscalerOff"],
]);

export const kindOf = (urn: string): string => urn.split("::")[2]?.split(":").at(-1) ?? "";
