package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A server is a Redis URL, taken apart.
type server struct {
	name    string // the URL without credentials and options
	options redis.UniversalOptions
	files   TLSFiles
}

// Options in a URL's query. Those that go-redis has keep its names.
var (
	plainOptions = []string{"db", "dial_timeout", "read_timeout", "write_timeout", "pool_size", "protocol", "skip_verify"}
	ownOptions   = []string{"master_name", "cluster", "addr", "username", "password", "ca_file", "cert_file", "key_file"}
)

var (
	errMalformed = errors.New("is not a URL such as redis://user:password@host:6379/0; in a password, percent-encode each of @ / ? # % and space")
	anyURL       = regexp.MustCompile(`(?i)\b(rediss?|unix)://[^\s"]+`)
)

// HideURLs cuts Redis URLs out of a message that may quote what a user typed.
func HideURLs(message string) string { return anyURL.ReplaceAllString(message, "$1://…") }

func hideURLs(err error) error { return errors.New(HideURLs(err.Error())) }

func (c Config) server() (server, error) {
	s, err := parseURL(c.RedisURL)
	if err != nil {
		return server{}, c.fault(KeyRedisURL, err)
	}
	// The file's certificates may serve a URL from elsewhere, but must not stand in its way.
	besideURL := c.TLS != TLSFiles{} && c.Origin[KeyRedisURL] == cmp.Or(c.Origin[keyCAFile], c.Origin[keyCertFile], c.Origin[keyKeyFile])
	if s.options.TLSConfig == nil && (besideURL || s.files != TLSFiles{}) {
		return server{}, c.fault(KeyRedisURL, errors.New("certificate files are set, so the URL must start with rediss://"))
	}
	s.files = TLSFiles{cmp.Or(s.files.CA, c.TLS.CA), cmp.Or(s.files.Cert, c.TLS.Cert), cmp.Or(s.files.Key, c.TLS.Key)}
	return s, nil
}

// parseURL passes on no library's message: each quotes a part of the URL, and in a
// malformed one any part may be the password.
func parseURL(raw string) (server, error) {
	u, query, err := splitURL(raw)
	if err != nil {
		return server{}, err
	}
	plain, err := parsePlain(*u, query)
	if err != nil {
		return server{}, err
	}
	s := server{
		name:  u.Scheme + "://" + plain.Addr,
		files: TLSFiles{query.Get("ca_file"), query.Get("cert_file"), query.Get("key_file")},
		options: redis.UniversalOptions{
			Addrs: append([]string{plain.Addr}, query["addr"]...), DB: plain.DB, TLSConfig: plain.TLSConfig,
			Username: cmp.Or(query.Get("username"), plain.Username), Password: cmp.Or(query.Get("password"), plain.Password),
			DialTimeout: plain.DialTimeout, ReadTimeout: plain.ReadTimeout, WriteTimeout: plain.WriteTimeout,
			PoolSize: plain.PoolSize, Protocol: plain.Protocol,
		},
	}
	if plain.DB != 0 {
		s.name += "/" + strconv.Itoa(plain.DB)
	}
	if err := s.setTopology(query, plain); err != nil {
		return server{}, err
	}
	return s, nil
}

func splitURL(raw string) (*url.URL, url.Values, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return nil, nil, errMalformed
	}
	if !slices.Contains([]string{"redis", "rediss", "unix"}, u.Scheme) {
		return nil, nil, errors.New("must start with redis://, rediss:// or unix://")
	}
	query, err := url.ParseQuery(u.RawQuery)
	// A password with a bare / ? or # ends the host early, and leaves its @ further on.
	if err != nil || strings.Contains(raw, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, nil, errMalformed
	}
	if u.Scheme != "unix" && !isAddress(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379"))) {
		return nil, nil, errMalformed
	}
	return u, query, nil
}

// parsePlain has go-redis read the URL, adding one option at a time so that a fault has a name.
func parsePlain(u url.URL, query url.Values) (*redis.Options, error) {
	u.RawQuery = ""
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, errors.New("its path must be a database number, or a socket's path after unix://")
	}
	accepted := url.Values{}
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if slices.Contains(ownOptions, key) {
			continue
		}
		if !slices.Contains(plainOptions, key) {
			return nil, unknownOption(key, query)
		}
		accepted[key] = query[key]
		u.RawQuery = accepted.Encode()
		if options, err = redis.ParseURL(u.String()); err != nil {
			return nil, fmt.Errorf("option %s has a value that it cannot take here", key)
		}
	}
	return options, nil
}

func unknownOption(key string, query url.Values) error {
	known := strings.Join(slices.Concat(ownOptions, plainOptions), ", ")
	if query.Has("password") { // the name may be the rest of a password that holds &
		return fmt.Errorf("has an unknown option; use %s, and write & in a password as %%26", known)
	}
	return fmt.Errorf("has the unknown option %.48q; use %s", key, known)
}

func (s *server) setTopology(query url.Values, plain *redis.Options) error {
	o := &s.options
	if slices.ContainsFunc(query["addr"], func(addr string) bool { return !isAddress(addr) }) {
		return errors.New("option addr must be host:port")
	}
	cluster, err := strconv.ParseBool(cmp.Or(query.Get("cluster"), "false"))
	if err != nil {
		return errors.New("option cluster must be true or false")
	}
	switch o.MasterName = query.Get("master_name"); {
	case o.MasterName != "" && cluster:
		return errors.New("has both master_name and cluster; Sentinel and Cluster do not mix")
	case o.MasterName != "":
		// As in go-redis: the URL's user is the Sentinels', and the options name the master's.
		o.SentinelUsername, o.SentinelPassword = plain.Username, plain.Password
		o.Username, o.Password = query.Get("username"), query.Get("password")
		s.name += " (Sentinel, master " + o.MasterName + ")"
	case cluster || len(o.Addrs) > 1:
		if o.DB != 0 {
			return errors.New("a Cluster has only database 0")
		}
		o.IsClusterMode = true
		s.name += " (Cluster)"
	}
	return nil
}

func isAddress(hostPort string) bool {
	host, port, err := net.SplitHostPort(hostPort)
	_, portErr := strconv.ParseUint(port, 10, 16)
	return err == nil && portErr == nil && host != ""
}
