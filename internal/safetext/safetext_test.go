package safetext

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"qwen/qwen3:free":  "qwen/qwen3:free",
		`通义 "千问" C:\x`:     `通义 "千问" C:\x`,
		"a\x1b[2Jb":        `a\x1b[2Jb`,
		"one\r\ntwo\t\x7f": `one\r\ntwo\t\x7f`,
		"\u009b31m\u202e":  `\u009b31m\u202e`,
		"\x9b31m\u2028":    `\x9b31m\u2028`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\x1b]0;title\a\xff")
	f.Fuzz(func(t *testing.T, text string) {
		line := Line(text)
		if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) || Line(line) != line {
			t.Errorf("Line(%q) = %q", text, line)
		}
	})
}

func TestJSONEscapesWhatTheEncoderLeaves(t *testing.T) {
	const want = `["通义\u001b\u007f\u009b\u202e\udb40\udc41"]`
	if got, err := JSON([]string{"通义\x1b\x7f\u009b\u202e\U000e0041"}); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
