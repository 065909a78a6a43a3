# Alerts to Slack and by e-mail, and a heartbeat for a dead cluster. See docs/monitoring.md.
# The URLs and the password are secrets. Set each like this: pulumi config set --secret --path monitoring.slack
config:
  clawfleet:monitoring:
    slack: https://hooks.slack.com/services/T0/B0/KEY
    heartbeat: https://heartbeat.example.com/KEY
    email:
      to: [ops@example.com]
      from: claw@example.com
      server: smtp.example.com:587
      username: claw@example.com
      password: the mail password
