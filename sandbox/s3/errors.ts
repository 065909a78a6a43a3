const ERRORS = {
  AccessDenied: [403, "The request is not signed with Signature Version 4."],
  InvalidAccessKeyId: [403, "No account has this access key."],
  SignatureDoesNotMatch: [403, "The signature was not made with this account's secret key."],
  NoSuchBucket: [404, "There is no such bucket."],
  NoSuchKey: [404, "There is no such key."],
  XAmzContentSHA256Mismatch: [400, "The body does not match its checksum."],
  InvalidRequest: [400, "The request is malformed."],
  NotImplemented: [501, "The sandbox's S3 does not serve this request."],
} as const;

export class S3Error extends Error {
  readonly status: number;

  constructor(readonly code: keyof typeof ERRORS) {
    super(ERRORS[code][1]);
    this.status = ERRORS[code][0];
  }
}
