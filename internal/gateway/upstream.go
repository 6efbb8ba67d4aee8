package gateway

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var upstreamName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{0,63}$`)

// Upstream is a provider that the gateway forwards to. Name is both the first
// segment of its path on the gateway and the provider's name in the quota.
type Upstream struct {
	Name string
	URL  *url.URL
}

// ParseUpstreams reads NAME=URL pairs. Its errors never quote a URL, which may hold a key.
func ParseUpstreams(pairs []string) ([]Upstream, error) {
	var upstreams []Upstream
	for i, pair := range pairs {
		name, address, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		if !found || !upstreamName.MatchString(name) {
			return nil, fmt.Errorf("--upstream number %d: want NAME=URL, with a NAME of up to 64 letters, digits, dots, hyphens and underscores", i+1)
		}
		target, err := parseTarget(strings.TrimSpace(address))
		switch {
		case err != nil:
			return nil, fmt.Errorf("--upstream %s: %w", name, err)
		case isOwnPath(name):
			return nil, fmt.Errorf("--upstream %s: /%s is the gateway's own path", name, name)
		case slices.ContainsFunc(upstreams, func(u Upstream) bool { return u.Name == name }):
			return nil, fmt.Errorf("--upstream %s: given twice", name)
		}
		upstreams = append(upstreams, Upstream{name, target})
	}
	return upstreams, nil
}

func parseTarget(address string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimRight(address, "/"))
	switch {
	case err != nil, target.Hostname() == "", target.Scheme != "http" && target.Scheme != "https":
		return nil, errors.New("want a URL such as https://host/v1")
	case target.User != nil, target.RawQuery != "", target.Fragment != "":
		return nil, errors.New("the URL may hold no user, query or fragment: clients send their own keys")
	}
	return target, nil
}

// climbs reports whether a decoded path has a ".." segment in any spelling that
// some server accepts: between backslashes, before a ";", or encoded once more.
func climbs(path string) bool {
	path = secondDecoding.Replace(strings.ToLower(path))
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' || r == '\\' }) {
		if name, _, _ := strings.Cut(segment, ";"); strings.TrimSpace(name) == ".." {
			return true
		}
	}
	return false
}

var secondDecoding = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", `\`, "%3b", ";")

// onGateway returns the gateway's path for a URL that lies under the upstream's.
func (u Upstream) onGateway(target *url.URL) (string, bool) {
	rest, under := strings.CutPrefix(target.RequestURI(), u.URL.EscapedPath()+"/")
	return "/" + u.Name + "/" + rest, under && target.Scheme == u.URL.Scheme && target.Host == u.URL.Host
}
