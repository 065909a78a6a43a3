import type { Alert } from "./alert";

const requests = (codes: string) =>
  `sum(increase(traefik_entrypoint_requests_total{entrypoint="https", code=~"${codes}"}[5m]))`;

export const SITE_ALERTS: Alert[] = [
  {
    name: "SiteErrors",
    severity: "critical",
    // The edge's own refusals are 403 and 429, and so do not count.
    expr: `${requests("5..")} / ${requests(".+")} > 0.1 and ${requests("5..")} >= 5`,
    for: "20m",
    summary: "The site answers {{ $value | humanizePercentage }} of its requests with a server error.",
  },
  {
    name: "CertificateExpiring",
    part: "site",
    severity: "warning",
    // Traefik goes on listing a certificate after its renewal, under the same names.
    expr: "floor((max by (cn, sans) (traefik_tls_certs_not_after) - time()) / 86400) < 14",
    for: "1h",
    summary: "The site's certificate for {{ or $labels.sans $labels.cn }} has {{ $value }} days left.",
  },
];
