# docs/development.md describes these targets.
TOOLS := $(shell scripts/tools.sh dir)
JSLINT := $(TOOLS)/jslint/node_modules
# Set for each command, since the make of macOS ignores an exported PATH.
RUN := PATH="$(TOOLS)/bin:$$PATH"
FUZZTIME ?= 20s
BENCH ?= .

.PHONY: test race lint compile bench chaos fuzz build dist tools

# The tests mostly wait on real processes, so the linters run beside them.
test:
	@$(MAKE) --no-print-directory -j2 race lint

race: tools compile
	$(RUN) scripts/test.sh -race -vet=off -timeout 30m ./...

# golangci-lint needs every package compiled. With -race it shares the tests' build.
compile:
	go list -race -export -deps -test ./... >/dev/null

lint: tools compile
	$(RUN) GOFLAGS="$$GOFLAGS -race" nice -n 19 golangci-lint run
	$(RUN) "$(JSLINT)/.bin/oxlint" --deny-warnings
	$(RUN) "$(JSLINT)/.bin/tsc" --allowJs --checkJs --strict --noEmit --module nodenext --target es2024 \
		--types node --typeRoots "$(JSLINT)/@types" plugin/dsh/*.js
	$(RUN) selene --config scripts/selene/selene.toml --display-style quiet lua
	$(RUN) shellcheck .ci/run scripts/*.sh

bench: tools
	CAMEL_TEST_STRICT=1 go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h ./coordinator ./integration

chaos: tools
	CAMEL_TEST_STRICT=1 CAMEL_TEST_LONG=1 go test -count=1 -timeout 1h -v -run '^Test(Fleet|Chaos)' ./integration

fuzz:
	scripts/fuzz.sh $(FUZZTIME)

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/camel-coord

dist:
	rm -rf dist
	CGO_ENABLED=0 GOFLAGS="$$GOFLAGS -trimpath" go run ./scripts/dist $(DISTFLAGS)

tools:
	@scripts/tools.sh
