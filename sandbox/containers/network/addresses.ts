// What real nodes find outside their cluster. The addresses are of a range that is reserved for documentation.
export const ADDRESSES = { router: "203.0.113.1", internet: "203.0.113.9", metadata: "203.0.113.254" };

/** What pods call the sandbox's S3 server. It has no TLS, but the port that a real bucket has in network policies. */
export const BUCKET_URL = new URL("http://s3.sandbox.invalid:443");
