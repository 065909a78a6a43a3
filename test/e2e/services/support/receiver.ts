/** Stands where a team's chat, pager or heartbeat service would, and keeps what it is sent. */
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export interface Delivery {
  path: string;
  authorization?: string;
  body: string;
}

export interface SentAlert {
  status: "firing" | "resolved";
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export class Receiver {
  private readonly deliveries: Delivery[] = [];

  readonly server = createServer((request, response) => {
    const { url: path = "", headers } = request;
    buffer(request).then(
      (body) => {
        this.deliveries.push({ path, authorization: headers.authorization, body: body.toString() });
        // That is Slack's answer.
        response.end("ok");
      },
      () => response.destroy(),
    );
  });

  at = (path: string): Delivery[] => this.deliveries.filter((delivery) => delivery.path === path);

  /** The alerts that a webhook at this path has got, oldest first. */
  alertsAt = (path: string): SentAlert[] =>
    this.at(path).flatMap(({ body }) => (JSON.parse(body) as { alerts: SentAlert[] }).alerts);
}
