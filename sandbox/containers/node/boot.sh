#!/bin/bash
# The first process of a real node: builds its root in $DISK, loads its host rules, and keeps its daemons running.
# Its mounts are private, and the kernel's settings that are not per network are read-only in it.
set -euo pipefail
: "${DISK:?}" "${PACKAGES:?}" "${PROGRAMS:?}" "${KUBERNETES:?}" "${VOLUMES:?}" "${NODE_NAME:?}" "${PODS:?}" "${SERVICES:?}"
cd "$DISK"
# Still the machine's /proc, so this is the id by which the sandbox enters.
read -r outer_pid _ </proc/self/stat
cgroups=$(</proc/self/cgroup)

mkdir -p root/{usr,etc,var/log,run,tmp,dev,proc,sys,old,volumes,opt/{programs,kubernetes}}
mount --bind root root
cd root
for dir in bin sbin lib lib64; do ln -sfn "usr/$dir" "$dir"; done
ln -sfn ../run var/run
mount -t overlay -o "lowerdir=$PACKAGES/usr:/usr" usr usr
mount -t overlay -o "lowerdir=$DISK/etc:$PACKAGES/etc:/etc" etc etc
mount --bind -o ro "$PROGRAMS" opt/programs
mount --bind -o ro "$KUBERNETES" opt/kubernetes
mount --bind "$VOLUMES" volumes
mount -t tmpfs run run

mount -t tmpfs -o mode=755 dev dev
cp -a /dev/{null,zero,full,random,urandom,tty,loop-control,fd,stdin,stdout,stderr} dev/
for number in {0..127}; do mknod "dev/loop$number" b 7 "$number"; done
mkdir dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
# The kubelet reads the kernel's log, and would wait for ever to open this one if it had no writer.
mkfifo dev/kmsg
exec 9<>dev/kmsg

mount -t proc proc proc
mount --bind proc/sys proc/sys
mount --bind proc/sys/net proc/sys/net
mount -o remount,bind,ro proc/sys
# The kubelet refuses to start with other values, and must not change the machine's.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  echo "${setting#*=}" >"run/${setting##*/}"
  mount --bind "run/${setting##*/}" "proc/sys/${setting%=*}"
done

mount -t sysfs -o ro sysfs sys
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  mount -t cgroup2 cgroup sys/fs/cgroup
  mkdir sys/fs/cgroup/daemons
  echo $$ >sys/fs/cgroup/daemons/cgroup.procs
  read -ra controllers <sys/fs/cgroup/cgroup.controllers
  echo "${controllers[@]/#/+}" >sys/fs/cgroup/cgroup.subtree_control
else
  mount -t tmpfs cgroup sys/fs/cgroup
  while IFS=: read -r _ controller _; do
    [[ -n $controller ]] || continue
    mkdir "sys/fs/cgroup/${controller#name=}"
    mount -t cgroup -o "${controller/#name=/none,name=}" cgroup "sys/fs/cgroup/${controller#name=}"
  done <<<"$cgroups"
fi

pivot_root . old
cd /
hash -r
umount --lazy old
mount --make-rshared /
hostname "$NODE_NAME"
mkdir /run/bin
for name in ip{,6}tables{,-save,-restore}; do ln -s /usr/sbin/xtables-nft-multi "/run/bin/$name"; done
PATH=/run/bin:/opt/programs:/opt/kubernetes:$PATH

echo 1 | tee /proc/sys/net/ipv4/ip_forward /proc/sys/net/bridge/bridge-nf-call-iptables >/dev/null
iptables -t nat -A POSTROUTING -s "$PODS" ! -d "$PODS" -j MASQUERADE
nft -f /etc/clawfleet/node.nft

# A daemon stays down while /run/NAME.off exists.
keep_running() {
  while sleep 1; do
    [[ ! -e /run/$1.off ]] || continue
    "$@" >>"/var/log/$1.log" 2>&1 &
    echo $! >"/run/$1.pid"
    wait $! || true
  done &
}
keep_running containerd --config /etc/node/containerd.toml
keep_running kubelet --config /etc/node/kubelet.json --kubeconfig /etc/node/kubelet.kubeconfig \
  --hostname-override "$NODE_NAME" --node-ip "${NODE_IP:?}"
# The size and the time limits of the connection table are the whole machine's.
keep_running kube-proxy --kubeconfig /etc/node/admin.kubeconfig --hostname-override "$NODE_NAME" \
  --proxy-mode iptables --cluster-cidr "$PODS" --oom-score-adj 0 --conntrack-max-per-core 0 --conntrack-min 0 \
  --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
keep_running netpol --kubeconfig /etc/node/admin.kubeconfig --node "$NODE_NAME" --services "$SERVICES"

echo "$outer_pid"
wait
