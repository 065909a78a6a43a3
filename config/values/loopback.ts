/** Whether a URL names this machine, so that what is sent to it never leaves. */
export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
