// Package dsh carries the npm package dsh-camel-coord, the shim that connects
// DeepSeek Harness to `camel-coord plugin`.
package dsh

import "embed"

// Name is the npm package's name.
const Name = "dsh-camel-coord"

// Files holds the package, without the binary that it runs.
//
//go:embed package.json cordis.patch.yml *.js
var Files embed.FS
