/** Above agents, which have 0, and below Longhorn and Kubernetes' own critical pods, on which the platform runs. */
export const PLATFORM_PRIORITY = 1_000_000;

/** Each component has a class of its own, so that it can be deployed without the others. */
export const priorityClassOf = (namespace: string): string => `${namespace}-platform`;
