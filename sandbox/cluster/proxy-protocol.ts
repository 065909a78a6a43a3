import ipaddr from "ipaddr.js";

export interface Endpoint {
  address: string;
  port: number;
}

const SIGNATURE = Buffer.from("\r\n\r\n\0\r\nQUIT\n");
const VERSION_2_PROXY = 0x21;
const TCP_OVER = { ipv4: 0x11, ipv6: 0x21 };

/** The header of the PROXY protocol's version 2, which tells a balancer's target who the client is. */
export function proxyHeader(client: Endpoint, balancer: Endpoint): Buffer {
  const body = [
    ...[client, balancer].flatMap(({ address }) => ipaddr.parse(address).toByteArray()),
    ...[client, balancer].flatMap(({ port }) => [port >> 8, port & 255]),
  ];
  const family = TCP_OVER[ipaddr.parse(client.address).kind()];
  return Buffer.from([...SIGNATURE, VERSION_2_PROXY, family, 0, body.length, ...body]);
}
