package response

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// lazyPattern compiles on first use: a process that is never refused pays nothing.
type lazyPattern func() *regexp.Regexp

func pattern(expr string) lazyPattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	link = pattern(`https?://[^\s"#]+`)
	// upsell describes the limits of a plan that the account does not have.
	upsell = pattern(`\b(upgrade|add \d+ credits|need more|to increase|you can increase)\b[^.\n]*`)
)

// toWords makes prose and identifiers read alike: "RequestsPerDay",
// "requests_per_day" and "requests-per-day" all become "requests per day".
func toWords(text string) string {
	var words strings.Builder
	var last rune
	for _, r := range link().ReplaceAllString(text, "") {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		// A minus sign stays, so that a limit of -1 is not read as 1.
		if r == '_' || r == '-' && last != ' ' {
			r = ' '
		}
		words.WriteRune(unicode.ToLower(r))
		last = r
	}
	return upsell().ReplaceAllString(words.String(), "")
}

// unknown stands for a count that is missing or makes no sense.
const unknown = -1

// count reads a whole number such as "30,000".
func count(text string) int64 {
	// 53 bits are what the store's scripts can hold exactly.
	n, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSpace(text), ",", ""), 10, 53)
	if err != nil {
		return unknown
	}
	return int64(n)
}
