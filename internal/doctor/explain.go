package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/camel-coord/camel-coord/coordinator"
)

const (
	checkTLS  = "Check that redis.url starts with rediss:// if, and only if, the server uses TLS."
	allowMore = "Give this Redis user the permissions listed in docs/operations.md."
)

// remedies are found by the error's text, since Redis's replies have no other type.
var remedies = []struct{ sign, mend string }{
	{"WRONGPASS", "Correct the user and password in redis.url."},
	{"NOAUTH", "Add the password to redis.url, as in redis://:password@host:6379."},
	{"without any password configured", "Take the password out of redis.url."},
	{"NOPERM", allowMore},
	{"ACL failure", allowMore},
	{"DB index", "Correct the database number at the end of redis.url."},
	{"OOM", "Free memory in Redis, or raise its maxmemory."},
	{"READONLY", "Point redis.url at the master, not at a replica."},
	{"MOVED", "This Redis is part of a Cluster: add ?cluster=true to redis.url."},
	{"cluster support disabled", "This Redis is not a Cluster: take cluster and addr out of redis.url."},
	{"sentinels", "Check that the Sentinels run, and that master_name in redis.url is theirs."},
	{"x509", "Set redis.tls.caFile to the authority that signed the server's certificate, and use a host name that it covers."},
	{"certificate required", "Set redis.tls.certFile and redis.tls.keyFile."},
	{"connection reset", checkTLS},
	{"EOF", checkTLS},
	{"no such host", "Correct the host name in redis.url."},
	{"refused", `Start Redis or correct redis.url. With --redis "" this command uses the embedded store.`},
	{"embedded", "Check that the state folder can be written, or set CAMEL_STATE_DIR to another."},
}

// Explain words a failed call to the store, and says what to do about it.
func Explain(err error) (cause, mend string) {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Sprintf("no answer within %s", Patience), "Check that the store runs and can be reached, and whether it expects redis:// or rediss://."
	}
	if errors.Is(err, coordinator.ErrNewerFormat) {
		return err.Error(), "Upgrade camel-coord on this machine."
	}
	for _, remedy := range remedies {
		if strings.Contains(err.Error(), remedy.sign) {
			return err.Error(), remedy.mend
		}
	}
	return err.Error(), "Check that redis.url names a Redis 7 or later, or Valkey, and see that server's log."
}
