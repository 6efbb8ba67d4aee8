package testenv_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

func TestEachStoreRunsTheServerThatItNames(t *testing.T) {
	versions := map[string]string{"redis7": "redis_version:7.", "redis8": "redis_version:8.", "valkey": "valkey_version:"}
	testenv.EachStore(t, func(t *testing.T, client redis.UniversalClient) {
		if err := client.Ping(t.Context()).Err(); err != nil {
			t.Fatal(err)
		}
		_, store, _ := strings.Cut(t.Name(), "/")
		if info := client.Info(t.Context(), "server").Val(); !strings.Contains(info, versions[store]) {
			t.Errorf("no %q in:\n%s", versions[store], info)
		}
	})
}

func TestRestartComesBackEmptyOnTheSameAddress(t *testing.T) {
	server := testenv.Redis(t)
	if err := server.Client(t).Set(t.Context(), "k", "v", 0).Err(); err != nil {
		t.Fatal(err)
	}
	server.Restart(t)
	if n, err := server.Client(t).DBSize(t.Context()).Result(); n != 0 || err != nil {
		t.Errorf("DBSIZE = %d, %v", n, err)
	}
}
