package integration

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

type composeService struct {
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Target string }
}

// composeServices returns docker-compose.yml as Compose reads it.
func composeServices(t *testing.T, password string, flags ...string) map[string]composeService {
	t.Helper()
	file := filepath.Join(testenv.Root(t), "docker-compose.yml")
	cmd := exec.Command(testenv.Tool(t, "docker-compose"),
		slices.Concat([]string{"--file", file, "--env-file", os.DevNull}, flags, []string{"config", "--format", "json"})...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	if password != "" {
		cmd.Env = append(cmd.Env, "REDIS_PASSWORD="+password)
	}
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var project struct{ Services map[string]composeService }
	if err := json.Unmarshal(out, &project); err != nil {
		t.Fatal(err)
	}
	return project.Services
}

func TestComposePublishesOnlyOnLoopback(t *testing.T) {
	if names := slices.Collect(maps.Keys(composeServices(t, ""))); !slices.Equal(names, []string{"redis"}) {
		t.Errorf("with no profile: %v", names)
	}
	services := composeServices(t, "", "--profile", "tracing")
	for _, name := range []string{"redis", "jaeger"} {
		if len(services[name].Ports) == 0 {
			t.Errorf("%s publishes no port", name)
		}
		for _, port := range services[name].Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes a port on %q", name, port.HostIP)
			}
		}
	}
	if volumes := services["redis"].Volumes; len(volumes) != 1 || volumes[0].Type != "volume" || volumes[0].Target != "/data" {
		t.Errorf("Redis's volumes: %+v", volumes)
	}
}

// No container runs here: the service's flags and health check run on a local server.
func TestComposeRedisFlags(t *testing.T) {
	for name, password := range map[string]string{"open": "", "password": `two "words" #1`} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			service := composeServices(t, password)["redis"]
			server := testenv.Redis(t, service.Command[1:]...)
			connect := func() *redis.Client {
				client := redis.NewClient(&redis.Options{Addr: server.Addr, Password: password})
				t.Cleanup(func() { _ = client.Close() })
				return client
			}
			healthy := func(auth string) bool {
				host, port, _ := net.SplitHostPort(server.Addr)
				check := service.Healthcheck.Test
				cmd := exec.Command(testenv.Tool(t, check[1]), append([]string{"-h", host, "-p", port}, check[2:]...)...)
				cmd.Env = []string{"REDISCLI_AUTH=" + auth}
				return cmd.Run() == nil
			}

			if !healthy(service.Environment["REDISCLI_AUTH"]) {
				t.Error("the health check fails")
			}
			if password != "" && healthy("wrong") {
				t.Error("the health check passes with the wrong password")
			}
			if err := server.Client(t).Ping(ctx).Err(); (err == nil) != (password == "") {
				t.Errorf("PING with no password: %v", err)
			}
			if info := connect().Info(ctx, "memory").Val(); !strings.Contains(info, "maxmemory_policy:noeviction") {
				t.Errorf("it may evict:\n%s", info)
			}

			if err := connect().Set(ctx, "k", "v", 0).Err(); err != nil {
				t.Fatal(err)
			}
			server.Restart(t)
			if got, err := connect().Get(ctx, "k").Result(); got != "v" {
				t.Errorf("after a crash, k = %q, %v", got, err)
			}
		})
	}
}
