# shellcheck shell=bash
K3S=/usr/local/bin/k3s

download() {
  curl -fsSL --retry 5 --retry-all-errors --retry-max-time 120 --connect-timeout 15 --max-time 300 \
    -o "$2" "$K3S_RELEASES/${K3S_VERSION/+/%2B}/$1" || fail "could not download $1 of k3s $K3S_VERSION"
}

checksum() { sha256sum "$1" | cut -d' ' -f1; }

# Puts the k3s that node.env names at $1. An installed one that fits saves the download.
fetch_k3s() {
  local arch asset expected actual
  case $(uname -m) in
    x86_64) arch=amd64 asset=k3s expected=$K3S_SHA256_AMD64 ;;
    aarch64) arch=arm64 asset=k3s-arm64 expected=$K3S_SHA256_ARM64 ;;
    *) fail "k3s is not built for $(uname -m)" ;;
  esac
  if [[ $("$K3S" --version 2>/dev/null) == *" $K3S_VERSION "* ]] &&
    [[ -z $expected || $(checksum "$K3S") == "$expected" ]]; then
    cp -p "$K3S" "$1"
    return
  fi
  if [[ -z $expected ]]; then
    download "sha256sum-$arch.txt" "$1"
    expected=$(awk -v asset="$asset" '$2 == asset { print $1 }' "$1")
  fi
  download "$asset" "$1"
  actual=$(checksum "$1")
  if [[ $actual != "$expected" ]]; then
    rm "$1"
    fail "wrong checksum: $asset of k3s $K3S_VERSION has $actual, not ${expected:-one that its release lists}"
  fi
  chmod 755 "$1"
  sync "$1"
}
