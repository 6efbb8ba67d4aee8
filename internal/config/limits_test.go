package config

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/camel-coord/camel-coord/policy"
)

const cleanLimits = `limits:
  - {provider: 通义, model: "*:free", requests: 1000, windowMs: 60000}
  - provider: 通义
    model: 2025-01-31
    concurrent: 2
`

func TestLimitsAsPeopleSaveThem(t *testing.T) {
	want := []policy.Limit{{Provider: "通义", Model: "*:free", Requests: 1000, WindowMs: 60000}, {Provider: "通义", Model: "2025-01-31", Concurrent: 2}}
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+cleanLimits)))
	for name, file := range map[string]string{
		"clean":       cleanLimits,
		"CRLF":        strings.ReplaceAll(cleanLimits, "\n", "\r\n"),
		"BOM":         "\ufeff" + cleanLimits,
		"UTF-16":      string(wide),
		"spaces":      strings.ReplaceAll(strings.ReplaceAll(cleanLimits, "\n", "  \n\n"), `"*:free"`, `" *:free "`),
		"markers":     "---\n" + cleanLimits + "---\n",
		"underscores": strings.ReplaceAll(cleanLimits, "60000", "60_000"),
		"anchors":     `limits: [{<<: &p {provider: 通义}, model: "*:free", requests: 1e3, windowMs: 60000}, {<<: *p, model: 2025-01-31, concurrent: 2}]`,
		"JSON": "\ufeff{\r\n\t\"limits\":[\r\n\t\t" + `{"provider":"\u901a\u4e49","model":"*:free","requests":1000,"windowMs":60000},` +
			`{"provider":"通义","model":"2025-01-31","concurrent":2}]}`,
	} {
		if got, err := ReadLimits(strings.NewReader(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAWrongLimitsFileIsRefused(t *testing.T) {
	requests := func(n string) string { return strings.Replace(cleanLimits, "1000", n, 1) }
	bomb := []byte("a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 7; i++ {
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for _, c := range [][2]string{
		{"", `expected the key "limits"`},
		{requests("1.000"), `entry 1 ("通义"): requests: must be a positive whole number, not the text "1.000"`},
		{requests("1,000"), "000: unknown key"},
		{requests("010"), `not the text "010"`},
		{requests(".inf"), `not the text ".inf"`},
		{requests("!!int x"), "line 2: YAML tags"},
		{strings.Replace(cleanLimits, `"*:free"`, "*:free", 1), "starts with * needs quotes"},
		{cleanLimits + "---\n" + cleanLimits, "line 6: a second document"},
		{cleanLimits + cleanLimits, `line 6: mapping key "limits" already defined`},
		{"? [a]\n: b", "a key must be plain text"},
		{cleanLimits + strings.Repeat(" ", 1<<20), "larger than 1 MiB"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than 16 deep"},
		{"limits: &a [*a]", "nested more than 16 deep"},
		{strings.Repeat("k: v\n", 1000), "more than 64 keys"},
		{string(bomb), "once its aliases are expanded"},
		{"limits: [&a " + strings.Repeat("x", 1<<16) + strings.Repeat(", *a", 900) + "]", "once its aliases are expanded"},
	} {
		_, err := ReadLimits(strings.NewReader(c[0]))
		wantError(t, err, c[1])
	}
}

func TestExampleLimits(t *testing.T) {
	for _, provider := range []string{"openrouter", "groq", "gemini", "cerebras"} {
		data, err := os.ReadFile("../../examples/limits/" + provider + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		limits, err := ReadLimits(bytes.NewReader(data))
		if err != nil || len(limits) == 0 || slices.ContainsFunc(limits, func(l policy.Limit) bool { return l.Provider != provider }) {
			t.Errorf("%s: got %+v, %v", provider, limits, err)
		}
		if !bytes.Contains(data, []byte("check them against your own account")) {
			t.Errorf("%s does not say that its numbers need checking", provider)
		}
	}
}

func FuzzReadLimits(f *testing.F) {
	f.Add(cleanLimits)
	f.Add("limits: [&a {provider: p, concurrent: 1}, {<<: *a, model: m}]")
	f.Fuzz(func(t *testing.T, file string) {
		limits, err := ReadLimits(strings.NewReader(file))
		if err == nil && policy.ValidateLimits(limits) != nil || err != nil && limits != nil {
			t.Errorf("got %+v, %v", limits, err)
		}
	})
}
