#!/usr/bin/env bash
# Finds or installs what `make test` needs, and links it all into one folder:
#
#   bin/      each program under the name that the tests ask for
#   harness/  the pinned DeepSeek Harness
#   jslint/   the shim's linter and type checker
#
# `scripts/tools.sh dir` only prints that folder. CAMEL_TOOLS_DIR moves it.
set -euo pipefail

scripts=$(cd "$(dirname "$0")" && pwd)
# internal/testenv computes the same default.
tools=${CAMEL_TOOLS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/camel-coord/tools}
if [[ ${1:-} == dir ]]; then
  echo "$tools"
  exit
fi

have() { command -v "$1" >/dev/null; }
say() { echo "tools: $*" >&2; }

# Checkouts share the folder, so runs take turns. macOS has no flock(1), but
# making a link is atomic everywhere.
lock() {
  local holder
  until ln -s $$ "$tools/lock" 2>/dev/null; do
    holder=$(readlink "$tools/lock") || continue
    if kill -0 "$holder" 2>/dev/null; then
      sleep 1
    elif [[ $(readlink "$tools/lock") == "$holder" ]]; then
      rm -f "$tools/lock"
    fi
  done
  trap 'rm -f "$tools/lock"' EXIT
}

# fits PROGRAM: does it run, and is it the version that `need` was given?
fits() { [[ $("$1" --version 2>/dev/null) =~ $version ]]; }

# adopt FOLDERS: links the first fitting program in a PATH-like list into bin/.
adopt() {
  local program candidate
  for program in $programs; do
    while read -r candidate; do
      if [[ $candidate != "$tools/bin/"* ]] && fits "$candidate"; then
        ln -sf "$candidate" "$tools/bin/$name"
        return
      fi
    done < <(PATH=$1 type -aP "$program")
  done
  return 1
}

from_conda() {
  [[ $conda ]] && have micromamba || return
  local prefix=$tools/conda/$name
  say "installing $conda from conda-forge"
  rm -rf "$prefix"
  # shellcheck disable=SC2086 # a list of packages
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge $conda >&2 && adopt "$prefix/bin"
}

from_brew() {
  [[ $brew ]] && have brew || return
  say "installing $brew with Homebrew"
  brew install -q "$brew" >&2 && adopt "$(brew --prefix "$brew")/bin"
}

# Only as root: the script never asks for a password.
from_apt() {
  [[ $apt && $EUID == 0 ]] && have apt-get || return
  say "installing $apt with apt-get"
  apt-get update -qq >&2 &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$apt" >&2 &&
    adopt "$PATH"
}

missing=()

# need NAME PROGRAMS VERSION-REGEX CONDA BREW APT
need() {
  local name=$1 programs=$2 version=$3 conda=$4 brew=$5 apt=$6
  fits "$tools/bin/$name" || adopt "$PATH" || from_conda || from_brew || from_apt ||
    missing+=("$name:${conda:+ conda-forge \"$conda\";}${brew:+ brew \"$brew\";}${apt:+ apt \"$apt\";}")
}

# beside NAME COMPANION: links a program that was installed along with another.
beside() {
  local companion
  companion=$(dirname "$(readlink "$tools/bin/$1")")/$2
  [[ $(readlink "$tools/bin/$2") == "$companion" ]] || ln -sf "$companion" "$tools/bin/$2"
}

# packages NAME: installs scripts/NAME/package.json, unless its lockfile is unchanged.
packages() {
  local from=$scripts/$1 to=$tools/$1
  cmp -s "$from/pnpm-lock.yaml" "$to/installed.yaml" && return
  say "installing $1 with pnpm"
  mkdir -p "$to"
  cp "$from/package.json" "$from/pnpm-lock.yaml" "$to"
  CI=true pnpm --dir "$to" install --frozen-lockfile --ignore-scripts --loglevel error >&2
  cp "$from/pnpm-lock.yaml" "$to/installed.yaml"
}

mkdir -p "$tools/bin"
[[ -w $tools ]] || { say "cannot write to $tools: set CAMEL_TOOLS_DIR to another folder"; exit 1; }
lock
PATH=$tools/bin:$PATH

need node node '^v24\.' 'nodejs=24' node@24 ''
need pnpm pnpm '^10\.' 'pnpm=10 nodejs=24' pnpm@10 ''
need redis-server redis-server '^Redis server v=8\.' 'redis-server=8' redis redis-server
need redis-server-7 'redis-server-7 redis-server' '^Redis server v=7\.' 'redis-server=7.0' '' redis-server
need valkey-server valkey-server '^Valkey' valkey-server valkey valkey-server
need golangci-lint golangci-lint 'built with go1\.(2[6-9]|[3-9][0-9])' 'golangci-lint=2.12' golangci-lint ''
need docker-compose docker-compose '^Docker Compose' 'docker-compose>=2' docker-compose ''
need selene selene '^selene' selene selene ''
need shellcheck shellcheck '^ShellCheck' shellcheck shellcheck shellcheck
need chromium 'chromium chromium-browser google-chrome' 'Chrom' '' '' chromium

if ((${#missing[@]})); then
  say "could not find or install these. Put each on PATH (micromamba on PATH gets all but Chromium), then run this again:"
  printf '  %s\n' "${missing[@]}" >&2
  exit 1
fi

beside node npm
beside redis-server redis-cli
[[ -x $tools/bin/gotestsum ]] || GOBIN=$tools/bin go install gotest.tools/gotestsum@v1.13.0
packages harness
packages jslint
