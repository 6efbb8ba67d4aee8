package lua

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"
)

//go:embed scripts
var sources embed.FS

var (
	drainScript   = lazyScript("drain")
	inspectScript = lazyScript("inspect")
	declareScript = lazyScript("declare")
	resetScript   = lazyScript("reset")
	restoreScript = lazyScript("restore")
)

// Redis has no require. This one runs a module on first use, so a call pays only
// for the modules on its own path.
const loader = `local loaders, modules = {}, {}
local function require(name)
  local module = modules[name]
  if not module then
    module = loaders[name]()
    modules[name] = module
  end
  return module
end
`

func lazyScript(name string) func() *redis.Script {
	return sync.OnceValue(func() *redis.Script { return redis.NewScript(bundle(name)) })
}

// bundle joins a script with every module that it can reach.
func bundle(name string) string {
	required := regexp.MustCompile(`require\('(\w+)'\)`)
	var out strings.Builder
	out.WriteString(loader)
	included := map[string]bool{}
	var include func(source string)
	include = func(source string) {
		for _, match := range required.FindAllStringSubmatch(source, -1) {
			if module := match[1]; !included[module] {
				included[module] = true
				body := readSource("lib/" + module)
				fmt.Fprintf(&out, "loaders.%s = function()\n%send\n", module, body)
				include(body)
			}
		}
	}
	main := readSource(name)
	include(main)
	return out.String() + main
}

func readSource(name string) string {
	text, err := sources.ReadFile("scripts/" + name + ".lua")
	if err != nil {
		panic(err) // a script names a module that is not in the build
	}
	return string(text)
}
