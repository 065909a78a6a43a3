/** The website's public name. */
import { domainToASCII } from "node:url";
import { scalar } from "../values";

export const domain = scalar("but must be a host name such as claw.example.com", (text) => {
  const bare = text.replace(/^https?:\/\//i, "").replace(/\.?\/?$/, "");
  const name = /[/\\?#:@\s]/.test(bare) ? "" : domainToASCII(bare);
  return /^(?=.{4,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]*[a-z0-9]$/.test(name) ? name : undefined;
}).describe("The public name of the site; with one, the certificate comes from Let's Encrypt.");
