# A mirror for Docker Hub. See docs/fleet.md. To log in to it:
#   pulumi config set --path 'registries["mirror.example.com"].username' claw
#   pulumi config set --path 'registries["mirror.example.com"].password' --secret
config:
  clawfleet:registries:
    docker.io:
      mirrors: [https://mirror.example.com]
      rewrite:
        "^(.*)": hub/$1
