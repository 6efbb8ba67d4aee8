//go:build unix

package integration

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

func TestChaosSentinelFailover(t *testing.T) {
	fleetParallel(t)
	ctx := t.Context()
	master := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(master.Addr)
	replica := testenv.Redis(t, "--replicaof", host, port).Client(t)
	fleetAwait(t, "the replica follows", func() bool { return strings.Contains(replica.Info(ctx).Val(), "master_link_status:up") })

	settings := filepath.Join(t.TempDir(), "sentinel.conf")
	fleetMust(t, os.WriteFile(settings, fmt.Appendf(nil, "sentinel monitor camel %s %s 1\nsentinel down-after-milliseconds camel 1500\n", host, port), 0o600))
	sentinel := testenv.Redis(t, settings, "--sentinel")
	watcher := sentinel.Client(t)
	fleetAwait(t, "the Sentinel knows the replica", func() bool {
		return strings.Contains(watcher.Do(ctx, "SENTINEL", "REPLICAS", "camel").String(), "master-link-status:ok")
	})

	f := chaosFleet(t, onRedis(sentinel.URL+"?master_name=camel"))
	f.endure(func() {
		master.Kill()
		f.await("the replica is promoted", func() bool { return strings.Contains(replica.Info(ctx).Val(), "role:master") })
	})
}

type clusterNode struct {
	*redis.Client
	id, host, port string
}

func startCluster(t *testing.T) (nodes []clusterNode, url string) {
	ctx := t.Context()
	for i := range 3 {
		server := testenv.Redis(t, "--cluster-enabled", "yes")
		node := clusterNode{Client: server.Client(t)}
		node.host, node.port, _ = net.SplitHostPort(server.Addr)
		node.id = node.ClusterMyID(ctx).Val()
		fleetMust(t, node.Do(ctx, "CLUSTER", "SET-CONFIG-EPOCH", i+1).Err())
		fleetMust(t, node.Do(ctx, "CLUSTER", "ADDSLOTSRANGE", i*16384/3, (i+1)*16384/3-1).Err())
		for _, other := range nodes {
			fleetMust(t, node.ClusterMeet(ctx, other.host, other.port).Err())
		}
		nodes, url = append(nodes, node), server.URL+"?cluster=true"
	}
	for _, node := range nodes {
		fleetAwait(t, "the cluster has formed", func() bool { return strings.Contains(node.ClusterInfo(ctx).Val(), "cluster_state:ok") })
	}
	return nodes, url
}

// moveAccount moves the slot that holds keys to the next node, pausing after
// each key so that scripts run while the slot is split.
func moveAccount(t *testing.T, nodes []clusterNode, pause time.Duration) {
	ctx := t.Context()
	var holders []int
	for i, node := range nodes {
		if node.DBSize(ctx).Val() > 0 {
			holders = append(holders, i)
		}
	}
	if len(holders) != 1 {
		t.Fatalf("one account's keys are on nodes %v", holders)
	}
	from, to := nodes[holders[0]], nodes[(holders[0]+1)%len(nodes)]
	slot := int(from.ClusterKeySlot(ctx, from.RandomKey(ctx).Val()).Val())

	fleetMust(t, to.Do(ctx, "CLUSTER", "SETSLOT", slot, "IMPORTING", from.id).Err())
	fleetMust(t, from.Do(ctx, "CLUSTER", "SETSLOT", slot, "MIGRATING", to.id).Err())
	for {
		keys, err := from.ClusterGetKeysInSlot(ctx, slot, 1).Result()
		fleetMust(t, err)
		if len(keys) == 0 {
			break
		}
		// Without REPLACE, as redis-cli does it: a key written on both sides stops the move.
		fleetMust(t, from.Migrate(ctx, to.host, to.port, keys[0], 0, 5*time.Second).Err())
		time.Sleep(pause)
	}
	for _, node := range []clusterNode{to, from} {
		fleetMust(t, node.Do(ctx, "CLUSTER", "SETSLOT", slot, "NODE", to.id).Err())
	}
}

func TestChaosClusterSlotMoved(t *testing.T) {
	fleetParallel(t)
	nodes, url := startCluster(t)
	for _, node := range nodes {
		applyDocumentedACL(t, node.Client, baseACL)
		applyDocumentedACL(t, node.Client, clusterACL)
		defer wantNothingDenied(t, node.Client)
	}
	f := chaosFleet(t, onRedis(asDocumentedUser(url)))
	f.endure(func() {
		moveAccount(t, nodes, f.limits.Window/20)
		if longRun {
			f.runFor(3)
			moveAccount(t, nodes, 0)
		}
	})
}
