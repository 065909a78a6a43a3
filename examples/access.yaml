# Kubeconfigs for three people, and single sign-on for everyone else. See docs/access.md.
config:
  clawfleet:access:
    operators:
      ada: { role: admin }
      on-call: { role: edit, expiry: 90d }
      auditor: { role: view, expiry: "2028-06-30" }
    oidc:
      issuer: https://login.example.com/realms/acme
      clientId: kubectl
      groups:
        view: [engineering]
        edit: [platform]
