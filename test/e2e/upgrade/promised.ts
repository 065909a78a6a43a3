/** What no upgrade may replace or delete. */
export const PROMISED = new Set([
  ...["Server", "Network", "NetworkSubnet", "LoadBalancer", "Volume", "PrimaryIp", "PlacementGroup"],
  ...["PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"],
  ...["SelfSignedCert", "PrivateKey", "RandomPassword"],
  // Deleting a Member drains its node, and ApiReady stands for the cluster.
  ...["Member", "ApiReady"],
]);

export const kindOf = (urn: string): string => urn.split("::")[2]?.split(":").at(-1) ?? "";
