package config

import (
	"errors"

	"github.com/camel-coord/camel-coord/coordinator"
)

// Open returns a coordinator on the configured store and account, and a function
// that closes both it and its client.
func (c Config) Open(opts coordinator.Options) (*coordinator.Coordinator, func() error, error) {
	client, store, err := c.Connect()
	if err != nil {
		return nil, nil, err
	}
	opts.Account, opts.Member, opts.Outage, opts.Store = c.Account, c.Member, coordinator.Outage(c.Outage), store
	coord, err := coordinator.New(client, opts)
	if err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return coord, func() error { return errors.Join(coord.Close(), client.Close()) }, nil
}
