package config

import (
	"errors"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/camel-coord/camel-coord/internal/embedded"
)

// go-redis has one logger for the whole process. The coordinator reports outages itself.
var silenceRedis = sync.OnceFunc(logging.Disable)

// Connect returns a client for the store, and a name for it that is safe to
// show. Nothing is dialled, and no embedded store started, until first use.
func (c Config) Connect() (client redis.UniversalClient, storeName string, err error) {
	silenceRedis()
	if c.RedisURL == "" {
		if c.StateDir == "" {
			return nil, "", errors.New("there is no home folder for the embedded store; set CAMEL_STATE_DIR or CAMEL_REDIS_URL")
		}
		return embedded.Client(c.StateDir), "embedded (" + c.StateDir + ")", nil
	}
	s, err := c.server()
	if err != nil {
		return nil, "", err
	}
	o := &s.options
	if o.TLSConfig != nil {
		o.TLSConfig.ServerName = "" // check each node against the name that it is dialled by
		if err := s.files.addTo(o.TLSConfig); err != nil {
			return nil, "", err
		}
	}
	// The coordinator must learn of a failure at once, and decides what to resend.
	o.ContextTimeoutEnabled, o.MaxRetries, o.DialerRetries = true, -1, 1
	// Each of these costs a command per connection, and a line in the ACL.
	o.DisableIdentity = true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewUniversalClient(o), s.name, nil
}
