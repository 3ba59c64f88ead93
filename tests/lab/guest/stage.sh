# shellcheck shell=bash
# Tests use these functions to set up faults. They run in guests only.

remove_all_rdma_links() {
  local device
  for device in /sys/class/infiniband/*; do
    [ ! -e "$device" ] || rdma link delete "${device##*/}"
  done
}

end_test_processes() {
  local name pids
  for name in /run/crun/*; do
    [ ! -e "$name" ] || crun delete --force "${name##*/}"
  done
  # The agent is in the cgroup called test, and some tests move processes into others beside it.
  # A list is read whole before any is killed, since it shifts as they exit. A process that was
  # missed, or forked meanwhile, would keep its device from being deleted: hence two passes.
  for name in /sys/fs/cgroup/*/cgroup.procs /sys/fs/cgroup/*/cgroup.procs; do
    [ -e "$name" ] || continue
    mapfile -t pids <"$name"
    kill -9 "${pids[@]}" 2>/dev/null || true
  done
}

# Leaves one healthy SoftRoCE device, rxe0 on eth0. Interfaces that tests make are named x...
reset_guest() {
  local link
  end_test_processes
  remove_all_rdma_links
  if [ -e /run/full-reset ]; then
    ip -all netns delete
    until [ -e /sys/class/net/eth1 ]; do sleep 0.1; done
    nft flush ruleset
    tc qdisc del dev eth0 root 2>/dev/null
    until rdma system set netns shared 2>/dev/null; do sleep 0.2; done
    sysctl -qw net.ipv4.conf.all.arp_ignore=0 net.ipv4.conf.all.arp_announce=0 \
      net.ipv4.ip_local_port_range="32768 60999"
    rm -f /run/full-reset /run/ibacm.sock /etc/modprobe.d/lab.conf
  fi
  if [ ! -e /sys/module/rdma_rxe ] || [ ! -e /sys/module/rdma_ucm ]; then
    modprobe -a rdma_rxe rdma_ucm
  fi
  {
    for link in /sys/class/net/x*; do
      [ ! -e "$link" ] || echo "link delete ${link##*/}"
    done
    for link in eth0 eth1; do
      echo "link set $link down mtu 1500"
      echo "address flush $link"
    done
    echo "link set eth0 up"
    echo "address add 192.0.2.$NODE/24 dev eth0"
  } | ip -force -batch - 2>/dev/null
  rdma link add rxe0 type rxe netdev eth0
}

# Call this when changing firewall rules, qdiscs, network namespaces, sysctls or modprobe's
# configuration. Undoing those is slow, so reset_guest does it only on request.
need_full_reset() { : >/run/full-reset; }

hide() { mount -t tmpfs -o mode=755 hidden "$1"; }

# Changes below this directory last only as long as the test.
scratch_copy() {
  local layer
  layer=$(mktemp -d /run/layer.XXXXXX)
  hide "$layer"
  mkdir "$layer/upper" "$layer/work"
  mount -t overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" scratch "$1"
}

block_module() {
  need_full_reset
  mkdir -p /etc/modprobe.d
  echo "install $1 /bin/false" >>/etc/modprobe.d/lab.conf
}

# add_rxe N [ADDRESS]: adds rxeN on a dummy interface xN.
add_rxe() {
  ip link add "x$1" up type dummy
  [ -z "${2:-}" ] || ip address add "$2" dev "x$1"
  rdma link add "rxe$1" type rxe netdev "x$1"
}

# drop MATCH...: discards the arriving packets that match, as a firewall would.
drop() {
  need_full_reset
  nft "add table inet filter; add chain inet filter input { type filter hook input priority 0; }"
  nft "add rule inet filter input $* drop"
}

start_ibacm() {
  need_full_reset
  python3 /lab/ibacm.py "$@" &
  wait_until test -S /run/ibacm.sock
}

nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }

rdma_cm_listens() { rdma resource show cm_id | grep -q LISTEN; }

# Gives up shortly before the host's deadline for a script, so that the failure names the condition.
wait_until() {
  local deadline=$((SECONDS + 100))
  while ((SECONDS < deadline)); do
    ! "$@" || return 0
    sleep 0.1
  done
  echo "never true: $*" >&2
  return 1
}
