# Everything is backed up every four hours and kept for a week, and the volumes are encrypted. See docs/backups.md.
config:
  clawfleet:storage:
    encrypted: true
  clawfleet:backups:
    endpoint: https://fsn1.your-objectstorage.com
    bucket: claw-backups
    accessKey: EXAMPLEACCESSKEY
    # pulumi config set --secret --path backups.secretKey
    secretKey: { secure: example }
    schedule: 0 */4 * * *
    retention: 42
