//go:build unix

package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/coordinator"
	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
	"github.com/camel-coord/camel-coord/policy"
)

// The ACL commands of docs/operations.md, in its order.
const (
	baseACL = iota
	clusterACL
)

// applyDocumentedACL runs one of those commands, and returns its words.
func applyDocumentedACL(t *testing.T, admin *redis.Client, which int) []string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "operations.md"))
	fleetMust(t, err)
	words := strings.Fields(regexp.MustCompile("ACL SETUSER [^`]+\n").FindAllString(string(page), -1)[which])
	fleetMust(t, admin.ACLSetUser(t.Context(), words[2], words[3:]...).Err())
	return words
}

func asDocumentedUser(url string) string { return strings.Replace(url, "//", "//camel:PASSWORD@", 1) }

func wantNothingDenied(t *testing.T, admin *redis.Client) {
	t.Helper()
	denials, err := admin.ACLLog(t.Context(), 100).Result()
	fleetMust(t, err)
	for _, denial := range denials {
		t.Errorf("the documented ACL denies the %s %s", denial.Reason, denial.Object)
	}
}

func scriptedCommands(t *testing.T) map[string]bool {
	commands, call := map[string]bool{}, regexp.MustCompile(`redis\.p?call\(\s*'(\w+)'`)
	fleetMust(t, filepath.WalkDir(filepath.Join(testenv.Root(t), "lua"), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".lua" {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range call.FindAllSubmatch(source, -1) {
			commands[strings.ToLower(string(match[1]))] = true
		}
		return err
	}))
	return commands
}

func TestDocumentedACLIsEnoughAndAllNeeded(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"redis-server-7", "redis-server", "valkey-server"} {
		t.Run(program, func(t *testing.T) {
			server := testenv.StartServer(t, program)
			admin, url := server.Client(t), asDocumentedUser(server.URL)
			rules := applyDocumentedACL(t, admin, baseACL)

			const window = 200 * time.Millisecond
			f := newFleet(t, onRedis(url), fakeprovider.Options{Limits: fakeprovider.Limits{Requests: 4, Window: window}})
			f.job.Policy.Adaptive = policy.Auto().Adaptive
			f.job.Policy.Adaptive.Window = window
			f.declare(policy.Limit{Tokens: 1e6, WindowMs: 200}, policy.Limit{Requests: 1e6, ResetsDaily: "UTC"}, policy.Limit{Concurrent: 2})
			f.hire(2)
			f.all("loop 3")
			f.await("requests are refused, and go on", func() bool { tally := f.provider.Tally(); return tally.Refused > 0 && tally.Accepted > 20 })
			for _, command := range []string{"quotas", "events", "limits list", "doctor", "quotas reset --provider " + fleetProvider, "limits clear"} {
				f.cli(strings.Fields(command)...)
			}
			_, err := fleetCoordinator(t, url).Events(t.Context(), coordinator.EventQuery{After: "0-1", Block: time.Millisecond})
			fleetMust(t, err)
			for _, w := range f.workers {
				w.stop()
			}

			wantNothingDenied(t, admin)
			// Some branches of the scripts run only after minutes, so their source counts too.
			ran, scripted := admin.InfoMap(t.Context(), "commandstats"), scriptedCommands(t)
			for _, rule := range rules {
				command, grants := strings.CutPrefix(rule, "+")
				if grants && !scripted[command] && ran.Item("Commandstats", "cmdstat_"+command) == "" {
					t.Errorf("the documented ACL grants %s, which nothing uses", command)
				}
				delete(scripted, command)
			}
			if len(scripted) > 0 {
				t.Errorf("the documented ACL lacks what the scripts call: %v", scripted)
			}
		})
	}
}
