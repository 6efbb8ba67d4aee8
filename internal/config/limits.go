package config

import (
	"encoding/json"
	"io"

	"github.com/camel-coord/camel-coord/policy"
)

// ReadLimits reads a limits file in YAML or JSON. One fault refuses all of it.
func ReadLimits(r io.Reader) ([]policy.Limit, error) {
	root, err := readYAML(r)
	if err != nil {
		return nil, err
	}
	document, err := plainValue(root)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	return policy.ParseLimits(data)
}
