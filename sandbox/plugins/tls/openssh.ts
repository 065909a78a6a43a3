// OpenSSH's key formats (RFC 4253, 5656 and 8709, and PROTOCOL.key), which node:crypto does not write.
import { type KeyObject, randomBytes } from "node:crypto";

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const fields = (...values: (string | Buffer)[]): Buffer =>
  Buffer.concat(values.map((value) => Buffer.from(value)).flatMap((bytes) => [uint32(bytes.length), bytes]));

const decode = (base64url = ""): Buffer => Buffer.from(base64url, "base64url");

/** A positive integer, in the fewest bytes that keep its sign bit clear. */
function mpint(base64url?: string): Buffer {
  const padded = decode(base64url);
  const bytes = padded.subarray(padded.findIndex((byte) => byte !== 0));
  return bytes.readInt8() < 0 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
}

function wireParts(key: KeyObject): { type: string; publicPart: Buffer; privatePart: Buffer } {
  const jwk = key.export({ format: "jwk" });
  if (jwk.kty === "RSA") {
    return {
      type: "ssh-rsa",
      publicPart: fields(mpint(jwk.e), mpint(jwk.n)),
      privatePart: fields(...[jwk.n, jwk.e, jwk.d, jwk.qi, jwk.p, jwk.q].map(mpint)),
    };
  }
  if (jwk.kty === "EC") {
    const curve = (jwk.crv ?? "").replace("P-", "nistp");
    const point = Buffer.concat([Buffer.of(4), decode(jwk.x), decode(jwk.y)]);
    return {
      type: `ecdsa-sha2-${curve}`,
      publicPart: fields(curve, point),
      privatePart: fields(curve, point, mpint(jwk.d)),
    };
  }
  const point = decode(jwk.x);
  return {
    type: "ssh-ed25519",
    publicPart: fields(point),
    privatePart: fields(point, Buffer.concat([decode(jwk.d), point])),
  };
}

/** Undefined for P-224, which SSH does not have. */
export function openSshKey(key: KeyObject): { type: string; publicBlob: Buffer; privateBlob: Buffer } | undefined {
  if (key.asymmetricKeyDetails?.namedCurve === "secp224r1") return undefined;
  const { type, publicPart, privatePart } = wireParts(key);
  const publicBlob = Buffer.concat([fields(type), publicPart]);

  const check = randomBytes(4);
  const body = Buffer.concat([check, check, fields(type), privatePart, fields("")]);
  const padding = Buffer.of(1, 2, 3, 4, 5, 6, 7).subarray(0, (8 - (body.length % 8)) % 8);
  const privateBlob = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    fields("none", "none", ""),
    uint32(1),
    fields(publicBlob, Buffer.concat([body, padding])),
  ]);
  return { type, publicBlob, privateBlob };
}
