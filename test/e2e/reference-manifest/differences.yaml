# Every deliberate difference between the prod stack and ClawManager's own manifest.
# A place is an object, or Kind/* for any of its kind, and then the way to the field. `set` gives our value.
# Image tags, the values in Secrets and the timing of probes are not compared.

# All workloads

- reason: Without requests the scheduler cannot place pods, and without limits one agent can starve a node.
  added: [Deployment/* container resources]

- reason: A changed secret restarts the pods that read it, through a checksum in their template.
  added: [Deployment/* spec template metadata annotations]

- reason: A Deployment can be listed by the same label as its pods.
  added: [Deployment/* metadata labels]

- reason: A runtime that dies has its last log lines in its status.
  set:
    Deployment/openclaw-runtime container terminationMessagePolicy: FallbackToLogsOnError
    Deployment/hermes-runtime container terminationMessagePolicy: FallbackToLogsOnError

- reason: The variables made for Services named mysql and minio collide with those programs' own settings.
  set: { Deployment/* pod enableServiceLinks: false }

- reason: Only the app calls Kubernetes, so no other pod holds a token.
  set:
    Deployment/* pod automountServiceAccountToken: false
    Deployment/clawmanager-app pod automountServiceAccountToken: true

- reason: A single-writer volume is let go before the next pod starts. The others never drop below their count.
  added: [Deployment/* spec strategy]

- reason: Losing or draining one node takes only one pod of a workload with it.
  added: [Deployment/* pod topologySpreadConstraints, PodDisruptionBudget/*]

- reason: On a full fleet an agent gives way to the platform. The runtimes hold agents, so they have no priority.
  added: [PriorityClass/clawmanager-system-platform]
  set: { Deployment/* pod priorityClassName: clawmanager-system-platform }

- reason: The stores need neither root nor any capability.
  added: [Deployment/* pod securityContext, Deployment/* container securityContext]

- reason: A pod is Ready only when it can serve, gets time to start, and is restarted when it hangs.
  set:
    Deployment/clawmanager-app container startupProbe: HTTPS https /healthz
    Deployment/clawmanager-app container readinessProbe: TCP proxy
    Deployment/mysql container startupProbe: sh -c MYSQL_PWD="$MYSQL_PASSWORD" mysqladmin -u "$MYSQL_USER" ping
    Deployment/mysql container readinessProbe: >-
      sh -c MYSQL_PWD="$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u "$MYSQL_USER" -e 'SELECT 1' "$MYSQL_DATABASE"
    Deployment/mysql container livenessProbe: sh -c MYSQL_PWD="$MYSQL_PASSWORD" mysqladmin -u "$MYSQL_USER" ping
    Deployment/minio container startupProbe: HTTP api /minio/health/live
    Deployment/minio container readinessProbe: HTTP api /minio/health/cluster
    Deployment/minio container livenessProbe: HTTP api /minio/health/live
    Deployment/clawmanager-team-redis container startupProbe: TCP redis
    Deployment/clawmanager-team-redis container readinessProbe: >-
      sh -c [ "$(REDISCLI_AUTH="$REDIS_PASSWORD" redis-cli -p "$REDIS_PORT" ping)" = PONG ]
    Deployment/clawmanager-team-redis container livenessProbe: TCP redis
    Deployment/skill-scanner container startupProbe: TCP http
    Deployment/skill-scanner container readinessProbe: HTTP http /health
    Deployment/skill-scanner container livenessProbe: TCP http
    Deployment/openclaw-runtime container startupProbe: TCP agent
    Deployment/openclaw-runtime container readinessProbe: TCP agent
    Deployment/openclaw-runtime container livenessProbe: TCP agent
    Deployment/hermes-runtime container startupProbe: TCP agent
    Deployment/hermes-runtime container readinessProbe: TCP agent
    Deployment/hermes-runtime container livenessProbe: TCP agent

- reason: Pulumi waits for a Service's pods already, so it is told not to wait for the Service too.
  added: [Service/* metadata annotations]

# MySQL

- reason: The app migrates an empty database itself. One Job lets it do so alone, then replaces admin123.
  removed:
    - ConfigMap/clawmanager-mysql-init
    - Deployment/mysql pod volumes mysql-init
    - Deployment/mysql container volumeMounts mysql-init
  added: [Job/clawmanager-bootstrap, Secret/clawmanager-secrets stringData admin-password-hash]

- reason: The image sets passwords only once. Our script sets them at each start, through a file held in memory.
  added:
    - Deployment/mysql container command
    - Deployment/mysql container volumeMounts scratch
    - Deployment/mysql pod volumes scratch

- reason: Binary logs that nothing reads would fill the volume, and nothing uses the X protocol.
  set: { Deployment/mysql container args: [--innodb-use-native-aio=0, --skip-log-bin, --mysqlx=OFF] }

- reason: A shutdown that is cut short costs a crash recovery.
  set: { Deployment/mysql pod terminationGracePeriodSeconds: 120 }

- reason: The port has a name, as all the others do.
  set: { Deployment/mysql container ports 3306 name: mysql }

# The object store

- reason: MinIO's own image can no longer be pulled. This is the maintained fork.
  set: { Deployment/minio container image: pgsty/silo }

- reason: Nothing uses the console, and the store may not reach the internet to look for updates.
  removed: [Deployment/minio container ports 9001, Service/minio spec ports console]
  added: [Deployment/minio container env MINIO_BROWSER, Deployment/minio container env MINIO_UPDATE]
  set: { Deployment/minio container args: [server, /data] }

- reason: Without root, the store needs a home that it can write to.
  added: [Deployment/minio container env HOME]

- reason: The store would take lost+found for a bucket.
  set: { Deployment/minio container volumeMounts minio-data subPath: data }

- reason: The app gets an account that opens only its bucket, in place of the root keys.
  added: [Job/clawmanager-bucket]

# Redis

- reason: Agents are handed the teams' URL, so the platform's data is in a second instance.
  added: [Deployment/clawmanager-redis, PersistentVolumeClaim/platform-redis-data]
  set: { Service/clawmanager-redis spec selector app: clawmanager-redis }

- reason: Each instance has a password, which reaches the app's URLs from the Secret.
  added:
    - Secret/clawmanager-secrets stringData platform-redis-password
    - Secret/clawmanager-secrets stringData team-redis-password
    - Deployment/clawmanager-team-redis container env
    - Deployment/clawmanager-app container env PLATFORM_REDIS_PASSWORD
    - Deployment/clawmanager-app container env TEAM_REDIS_PASSWORD
  set:
    Deployment/clawmanager-app container env PLATFORM_REDIS_URL value: >-
      redis://:$(PLATFORM_REDIS_PASSWORD)@clawmanager-redis.clawmanager-system.svc.cluster.local:6379/0
    Deployment/clawmanager-app container env TEAM_REDIS_URL value: >-
      redis://:$(TEAM_REDIS_PASSWORD)@clawmanager-team-redis.clawmanager-system.svc.cluster.local:6379/0
    Deployment/clawmanager-app container env CLAWMANAGER_TEAM_REDIS_URL value: >-
      redis://:$(TEAM_REDIS_PASSWORD)@clawmanager-team-redis.clawmanager-system.svc.cluster.local:6379/0

- reason: Our script passes the settings on standard input, which keeps the password off the command line.
  added: [Deployment/clawmanager-team-redis container command]
  set: { Deployment/clawmanager-team-redis container workingDir: /data }

- reason: Redis refuses writes before its limit would kill it, since it could then not load its data again.
  set:
    Deployment/clawmanager-team-redis container args:
      [--maxmemory, 90mb, --maxmemory-clients, 30mb, --proto-max-bulk-len, 30mb]

# The runtimes

- reason: The supervisors would hand these tokens to every agent. Hermes's does not read the two that are removed.
  removed:
    - Deployment/hermes-runtime container env CLAWMANAGER_AGENT_CONTROL_TOKEN
    - Deployment/hermes-runtime container env CLAWMANAGER_AGENT_REPORT_TOKEN
  set:
    Deployment/openclaw-runtime container env RUNTIME_GATEWAY_COMMAND value: >-
      /usr/bin/env -u RUNTIME_AGENT_CONTROL_TOKEN -u RUNTIME_AGENT_REPORT_TOKEN
      /usr/local/bin/openclaw gateway run --allow-unconfigured --auth token --bind lan --force

- reason: The default images are newer than the manifest, and Hermes's web desktop needs these.
  added:
    - Deployment/clawmanager-app container env CLAWMANAGER_HERMES_DESKTOP_WEB_ENABLED
    - Deployment/clawmanager-app container env CLAWMANAGER_CONTROL_UI_ORIGIN
    - Deployment/hermes-runtime container env CLAWMANAGER_HERMES_DESKTOP_WEB_ENABLED
    - Deployment/hermes-runtime container env CLAWMANAGER_CONTROL_UI_ORIGIN
    - Deployment/hermes-runtime container env CLAWMANAGER_TRUSTED_PROXY_CIDRS

# The app

- reason: The default image is newer than the manifest, and saves no LDAP password without this key.
  added:
    - Secret/clawmanager-secrets stringData auth-config-key
    - Deployment/clawmanager-app container env AUTH_CONFIG_PASSPHRASE
    - Deployment/clawmanager-app container env AUTH_CONFIG_ENCRYPTION_KEY

- reason: The app does nothing with SERVER_MODE, and its router would stay in debug mode.
  added: [Deployment/clawmanager-app container env GIN_MODE]

- reason: Leader election takes the pod's name and namespace from these.
  added: [Deployment/clawmanager-app container env POD_NAME, Deployment/clawmanager-app container env POD_NAMESPACE]

- reason: A runtime pod has a memory limit, within which a hundred agents do not fit.
  set: { Deployment/clawmanager-app container env RUNTIME_MAX_GATEWAYS_PER_POD value: "10" }

- reason: The server dials MySQL only once, so the pod waits for it. And it stops cleanly on SIGTERM, not on SIGQUIT.
  added: [Deployment/clawmanager-app container command]

- reason: A pod that stops goes on serving until no node sends it requests.
  added: [Deployment/clawmanager-app container lifecycle]

- reason: The edge verifies the app's certificate. Given none, the app keeps a key on the volume that agents mount.
  added: [Secret/clawmanager-tls]
  removed: [Deployment/clawmanager-app pod volumes tls-cert secret optional]

- reason: The edge is the only way in. A node port would go around its allow-list and its closed paths.
  removed: [Service/clawmanager-frontend spec type, Service/clawmanager-frontend spec ports https nodePort]

# What the app changes by itself

- reason: The app scales the runtimes.
  removed: [Deployment/openclaw-runtime spec replicas, Deployment/hermes-runtime spec replicas]

- reason: The app can roll out a runtime image, and a later release in config must be able to take that field back.
  added: [Deployment/openclaw-runtime metadata annotations, Deployment/hermes-runtime metadata annotations]

- reason: The app writes the scanner's model settings whenever an admin saves them.
  removed: [Deployment/skill-scanner container env]

- reason: The tag is pinned, so a pod can start while the registry is down.
  set: { Deployment/openclaw-runtime container imagePullPolicy: IfNotPresent }

# Rights and fences

- reason: The calls in the app's source, and no others, replace cluster-admin.
  removed:
    - ClusterRoleBinding/clawmanager-app-cluster-admin
    - ClusterRole/clawmanager-runtime-manager rules deployments/scale.apps
  set:
    ClusterRole/clawmanager-runtime-manager rules configmaps: create delete get list update
    ClusterRole/clawmanager-runtime-manager rules deployments.apps: create delete get list patch update
    ClusterRole/clawmanager-runtime-manager rules namespaces: create get list
    ClusterRole/clawmanager-runtime-manager rules networkpolicies.networking.k8s.io: delete list
    ClusterRole/clawmanager-runtime-manager rules nodes: list
    ClusterRole/clawmanager-runtime-manager rules persistentvolumeclaims: create delete get list
    ClusterRole/clawmanager-runtime-manager rules persistentvolumes: delete get list
    ClusterRole/clawmanager-runtime-manager rules pods: delete get list
    ClusterRole/clawmanager-runtime-manager rules pods/exec: create
    ClusterRole/clawmanager-runtime-manager rules services: create delete get list
    ClusterRole/clawmanager-runtime-manager rules storageclasses.storage.k8s.io: get

- reason: The app's leases are in its own namespace. Elsewhere the same right would cover the control plane's.
  removed: [ClusterRole/clawmanager-runtime-manager rules leases.coordination.k8s.io]
  added: [Role/clawmanager-leader, RoleBinding/clawmanager-leader]

- reason: The app's rights on Secrets are granted namespace by namespace, since admission cannot limit reads.
  added:
    - ClusterRole/clawmanager-tenant-secrets
    - ClusterRole/clawmanager-model-keys
    - RoleBinding/clawmanager-model-keys

- reason: Users' namespaces are prepared ahead, so something has to notice when they run low.
  added: [CronJob/clawmanager-user-count]

- reason: Admission keeps the app's writes to its own namespaces, and pods out of a user's until it is fenced in.
  added: [ValidatingAdmissionPolicy/*, ValidatingAdmissionPolicyBinding/*]

- reason: Untrusted agents run in the same namespace as the stores.
  added: [NetworkPolicy/*]

# Storage

- reason: A class is not the default one unless it says so.
  removed: [StorageClass/longhorn-rwx metadata annotations]
