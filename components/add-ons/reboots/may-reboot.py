"""Tells kured whether this node is to reboot now: 0 for yes, 1 for no, and 2 if it cannot tell.

kured runs it each minute, and again just before it takes its lock, among the host's files. Every host has Python,
since cloud-init and unattended-upgrades are written in it. The answer is also noted on the Node, for `status`.
"""
import http.client
import json
import os
import ssl
import sys
import time
from urllib.parse import urlencode

REBOOT_REQUIRED, ACCOUNT = sys.argv[1:]
NOTE = "clawfleet/reboot"
NODES = "/api/v1/nodes"
LONGHORN = "/apis/longhorn.io/v1beta2/namespaces/longhorn-system"


def call(method, path, body=None):
    """Returns None for what does not exist."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(f"{ACCOUNT}/ca.crt")
    with open(f"{ACCOUNT}/token") as token:
        headers = {"Authorization": f"Bearer {token.read().strip()}", "Content-Type": "application/merge-patch+json"}
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
    api = http.client.HTTPSConnection(host, port, context=tls, timeout=20)
    api.request(method, path, body and json.dumps(body), headers)
    reply = api.getresponse()
    if reply.status not in (200, 404):
        raise RuntimeError(f"HTTP {reply.status} for {method} {path}")
    return json.load(reply) if reply.status == 200 else None


def each(path):
    """Reads a list page by page, since kured has little memory."""
    query = {"limit": 100}
    while page := call("GET", f"{path}?{urlencode(query)}"):
        yield from page["items"]
        query["continue"] = page["metadata"].get("continue")
        if not query["continue"]:
            return


def is_ready(node):
    return any(one["type"] == "Ready" and one["status"] == "True" for one in node["status"].get("conditions", []))


def obstacle():
    """The rule by which `pulumi up` removes a node: `mayPause` and `awaitHealthyVolumes`."""
    for node in each(NODES):
        # An autoscaled node holds no data, and is not Ready while it boots and once its server is gone.
        if not is_ready(node) and "clawfleet/group" not in node["metadata"].get("labels", {}):
            return f"node {node['metadata']['name']} is not Ready"
    whole = {}
    for replica in each(f"{LONGHORN}/replicas"):
        spec = replica["spec"]
        name = spec["volumeName"]
        is_kept = spec.get("active", True) and not replica["metadata"].get("deletionTimestamp")
        if spec.get("healthyAt") and not spec.get("failedAt") and is_kept:
            whole[name] = whole.get(name, 0) + 1
    for volume in each(f"{LONGHORN}/volumes"):
        name, status = volume["metadata"]["name"], volume.get("status", {})
        if volume["metadata"].get("deletionTimestamp"):
            continue
        # Longhorn does not judge a detached volume. One with no whole replica is new, or else beyond rebuilding.
        if status.get("robustness") == "degraded" or 0 < whole.get(name, 0) < volume["spec"]["numberOfReplicas"]:
            claim = status.get("kubernetesStatus", {})
            known_as = f"{claim['namespace']}/{claim['pvcName']}" if claim.get("pvcName") else name
            return f"volume {known_as} lacks a replica"
    return None


def may_reboot():
    path = f"{NODES}/{os.environ['KURED_NODE_ID']}"
    node = call("GET", path)
    before = json.loads(node["metadata"].get("annotations", {}).get(NOTE, "{}"))
    note = {"boot": node["status"]["nodeInfo"]["bootID"]}
    if os.path.exists(REBOOT_REQUIRED):
        # Each further update touches the file, so its own time would hide a long wait.
        since = before.get("boot") == note["boot"] and before.get("since")
        note["since"] = since or time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        if held_by := obstacle():
            note["heldBy"] = held_by
    if note != before:
        call("PATCH", path, {"metadata": {"annotations": {NOTE: json.dumps(note)}}})
    return "since" in note and "heldBy" not in note


try:
    sys.exit(0 if may_reboot() else 1)
except Exception as error:
    # kured logs the output only for a code above 1.
    print(repr(error), file=sys.stderr)
    sys.exit(2)
