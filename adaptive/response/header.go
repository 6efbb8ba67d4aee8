package response

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// KeepsHeader reports whether [Read] can use the response header of this name.
// A caller that passes headers between processes may drop the others.
func KeepsHeader(name string) bool {
	name = strings.ToLower(name)
	if _, isQuota := afterRateLimit(name); isQuota {
		return true
	}
	return name == "date" || name == "retry-after" || slices.Contains(millisecondHeaders, name) ||
		slices.ContainsFunc(providers, func(p provider) bool { return p.header != "" && p.header == name })
}

// afterRateLimit returns what follows "ratelimit" in a lower-case header name.
func afterRateLimit(name string) (string, bool) {
	if _, rest, found := strings.Cut(name, "ratelimit-"); found {
		return rest, true
	}
	_, rest, found := strings.Cut(name, "rate-limit-")
	return rest, found
}

// headerQuotas groups the rate-limit headers by quota. Providers order the words
// of a name freely: x-ratelimit-limit-req-minute, anthropic-ratelimit-tokens-reset.
func headerQuotas(header http.Header, p *provider) []quota {
	var quotas []quota
	for name, values := range header {
		// Most headers are dismissed here, without the allocation of ToLower.
		if len(values) == 0 || !strings.Contains(name, "imit-") {
			continue
		}
		rest, _ := afterRateLimit(strings.ToLower(name))
		words := strings.Split(rest, "-")
		at := slices.IndexFunc(words, func(w string) bool { return w == "limit" || w == "remaining" || w == "reset" })
		if at < 0 {
			continue
		}
		role := words[at]
		words = slices.Delete(words, at, at+1)
		quotaName := strings.Join(words, "-")

		i := slices.IndexFunc(quotas, func(q quota) bool { return q.name == quotaName })
		if i < 0 {
			if len(quotas) == maxHeaderQuotas {
				continue
			}
			i = len(quotas)
			quotas = append(quotas, newHeaderQuota(quotaName, words, p))
		}
		switch role {
		case "limit":
			quotas[i].limit = count(values[0])
		case "remaining":
			quotas[i].remaining = count(values[0])
		default:
			quotas[i].reset = strings.TrimSpace(values[0])
		}
	}
	slices.SortFunc(quotas, func(a, b quota) int { return strings.Compare(a.name, b.name) })
	return quotas
}

// maxHeaderQuotas is five times the most that a provider is known to send.
const maxHeaderQuotas = 32

func newHeaderQuota(name string, words []string, p *provider) quota {
	q := quota{name: name, limit: unknown, remaining: unknown}
	multiple := ""
	for _, word := range words {
		switch {
		case unitNamed(word) != "":
			q.unit = unitNamed(word)
		case periodNamed(word) >= time.Second:
			q.window = periods(multiple, word)
		case word == "input", word == "per":
		case count(word) > 0:
			multiple = word
		default:
			q.partial = true
		}
	}
	q.window = cmp.Or(q.window, p.headerWindows[q.unit])
	return q
}
