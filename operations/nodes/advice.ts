export function bootAdvice(where: string): string {
  return (
    `Read the boot log of ${where} in the Hetzner console, or over SSH with \`journalctl -u clawfleet-node -u k3s\`. ` +
    "Running `pulumi up` again goes on waiting; raising the pool's generation starts over with new servers."
  );
}
