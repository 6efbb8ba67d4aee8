package policy

import (
	"slices"
	"strings"
	"testing"
)

const validLimits = `{"limits":[
	{"provider":"a","model":"*:free","pooled":true,"requests":20,"windowMs":60000},
	{"provider":"a","model":"*:free","requests":5,"windowMs":60000},
	{"provider":" b ","requests":250,"resetsDaily":"America/Los_Angeles"},
	{"provider":"b","tokens":1e12,"resetsDaily":"America/Los_Angeles","reserveMaxTokens":true},
	{"provider":"b","concurrent":2}]}`

func TestParseLimits(t *testing.T) {
	want := []Limit{
		{Provider: "a", Model: "*:free", Pooled: true, Requests: 20, WindowMs: 60000},
		{Provider: "a", Model: "*:free", Requests: 5, WindowMs: 60000},
		{Provider: "b", Requests: 250, ResetsDaily: "America/Los_Angeles"},
		{Provider: "b", Tokens: MaxCount, ResetsDaily: "America/Los_Angeles", ReserveMaxTokens: true},
		{Provider: "b", Concurrent: 2},
	}
	if got, err := ParseLimits([]byte(validLimits)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParseLimitsNamesEntryAndKey(t *testing.T) {
	for keys, want := range map[string]string{
		`"rpm":1`:                                     "rpm: unknown key",
		`"windowMs":1`:                                "needs one of requests, tokens and concurrent",
		`"requests":0,"windowMs":1`:                   "requests: must be a positive whole number, not 0",
		`"tokens":1000000000001,"windowMs":1`:         "tokens: must be from 1 to 1000000000000",
		`"requests":1,"tokens":1,"windowMs":1`:        "has more than one of",
		`"requests":1`:                                "requests: needs either windowMs or resetsDaily",
		`"requests":1,"windowMs":4e10`:                "windowMs: must be from 1 to",
		`"concurrent":1,"windowMs":1`:                 "concurrent: takes neither",
		`"concurrent":1,"reserveMaxTokens":true`:      "reserveMaxTokens: applies only",
		`"concurrent":1,"model":""`:                   "model: must not be blank",
		`"concurrent":9,"model":"*"`:                  "concurrent: entry 1 already limits",
		`"requests":1,"resetsDaily":"Pacific"`:        `resetsDaily: "Pacific" is not an IANA time zone`,
		`"requests":1,"resetsDaily":"Local"`:          `resetsDaily: "Local" is not`,
		`"requests":1,"resetsDaily":true`:             "resetsDaily: must be text",
		`"tokens":1,"windowMs":1,"resetsDaily":"UTC"`: "tokens: needs either windowMs or resetsDaily, and not both",
		`"model":"` + strings.Repeat("m", 257) + `"`:  "model: is longer than 256 bytes",
	} {
		_, err := ParseLimits([]byte(`{"limits":[{"provider":"p","concurrent":1},{"provider":"p",` + keys + `}]}`))
		wantError(t, keys, err, `limits entry 2 ("p"): `+want)
	}
}

func TestParseLimitsWantsAList(t *testing.T) {
	for document, want := range map[string]string{
		`null`:                          `expected the key "limits"`,
		`[{"provider":"p"}]`:            `expected the key "limits"`,
		`{"limits":null}`:               "limits: must be a list",
		`{"limit":[]}`:                  "limit: unknown key; use limits",
		`{"limits":["p"]}`:              "limits entry 1: must be an object",
		`{"limits":[{"concurrent":1}]}`: "limits entry 1: provider: is required",
	} {
		_, err := ParseLimits([]byte(document))
		wantError(t, document, err, want)
	}
}

func TestValidateLimitsBuiltInGo(t *testing.T) {
	for want, limits := range map[string][]Limit{
		"has 1001 entries":         make([]Limit, MaxLimits+1),
		"provider: is longer":      {{Provider: strings.Repeat("p", 257), Concurrent: 1}},
		"concurrent: must be from": {{Provider: "p", Concurrent: -1}},
		"has more than one of":     {{Provider: "p", Requests: -1, Tokens: 1, Concurrent: 1, WindowMs: 1}},
		"windowMs: must be from":   {{Provider: "p", Requests: 1, WindowMs: -1}},
	} {
		wantError(t, want, ValidateLimits(limits), want)
	}
}

func FuzzParseLimits(f *testing.F) {
	f.Add(validLimits)
	f.Fuzz(func(t *testing.T, data string) {
		limits, err := ParseLimits([]byte(data))
		if err != nil {
			return
		}
		again, err := ParseLimits([]byte(jsonOf(t, object{"limits": limits})))
		if err != nil || !slices.Equal(again, limits) {
			t.Errorf("%+v came back as %+v, %v", limits, again, err)
		}
	})
}
