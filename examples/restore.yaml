# A new stack that starts as a copy of prod was on Christmas Eve, with secrets of its own. See docs/backups.md.
config:
  clawfleet:backups:
    endpoint: https://fsn1.your-objectstorage.com
    bucket: claw-backups
    accessKey: EXAMPLEACCESSKEY
    secretKey: { secure: example }
  clawfleet:restore:
    from: clawfleet-prod
    at: 2026-12-24T18:00Z
