package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	for raw, want := range map[string]string{
		"redis://host":                                                     "redis://host:6379 | : | : | 1",
		"rediss://me:p%40%2F@[::1]:7/3":                                    "rediss://[::1]:7/3 | me:p@/ | : | 1",
		"redis://:p@ss@host?dial_timeout=1s":                               "redis://host:6379 | :p@ss | : | 1",
		"redis://host?username=me&password=pw":                             "redis://host:6379 | me:pw | : | 1",
		"unix://:pw@/run/redis.sock":                                       "unix:///run/redis.sock | :pw | : | 1",
		"redis://:pw@a:1?addr=b:2":                                         "redis://a:1 (Cluster) | :pw | : | 2",
		"redis://a:1?cluster=true":                                         "redis://a:1 (Cluster) | : | : | 1",
		"redis://s:spw@a:1?master_name=m&addr=b:2&username=me&password=pw": "redis://a:1 (Sentinel, master m) | me:pw | s:spw | 2",
	} {
		s, err := parseURL(raw)
		o := s.options
		got := fmt.Sprintf("%s | %s:%s | %s:%s | %d", s.name, o.Username, o.Password, o.SentinelUsername, o.SentinelPassword, len(o.Addrs))
		if err != nil || got != want {
			t.Errorf("%s:\n got %s, %v\nwant %s", raw, got, err, want)
		}
	}
}

func TestABadURLNeverShowsItsPassword(t *testing.T) {
	for raw, want := range map[string]string{
		"localhost:6379":                        "must start with redis://",
		"me:s3cret@host":                        "must start with redis://",
		"redis://:s3cr/et@host":                 "percent-encode",
		"redis://me:1/s3cret@host":              "percent-encode",
		"redis://me:1?s3cret@host":              "percent-encode",
		"redis://me:1#s3cret@host":              "percent-encode",
		"redis://:s3cr%zz@host":                 "percent-encode",
		"redis://:s3cr et@host":                 "percent-encode",
		"redis://me:s3cret":                     "is not a URL",
		"redis:s3cret@host":                     "is not a URL",
		"redis://:s3cret@host:99999":            "is not a URL",
		"redis://:s3cret@host/db":               "must be a database number",
		"redis://:s3cret@host?timeout=1":        `unknown option "timeout"`,
		"redis://host?password=a&s3cret":        "write & in a password as %26",
		"redis://host?read_timeout=s3cret":      "option read_timeout has a value",
		"redis://host?addr=s3cret":              "addr must be host:port",
		"redis://host?cluster=s3cret":           "cluster must be true or false",
		"redis://host/1?cluster=true":           "only database 0",
		"redis://host?cluster=1&master_name=me": "do not mix",
	} {
		_, err := parseURL(raw)
		wantError(t, err, want)
	}
}

func FuzzPasswordStaysHidden(f *testing.F) {
	for _, noise := range []string{"", "1/", "1?x=", "@", "1#", "%"} {
		f.Add(noise, "")
		f.Add("", noise)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		s, err := parseURL("redis://me:" + before + "s3cret" + after + "@host")
		if shown := fmt.Sprint(s.name, err); strings.Contains(shown, "s3cret") {
			t.Errorf("shows %s", shown)
		}
	})
}
