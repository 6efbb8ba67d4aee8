package response

import (
	"slices"
	"strings"
	"time"

	"github.com/camel-coord/camel-coord/policy"
)

// provider holds what the general rules cannot tell from a response. A provider
// that says what it means needs no entry.
type provider struct {
	// names are parts of its host or of what users call it. header is one that
	// only it sends, and shapes are parts of an error that only it writes.
	names  []string
	header string
	shapes []string

	// rules class the errors whose wording misleads. The first match wins.
	rules []rule
	// pools are the limits that several models share.
	pools []pool
	// headerWindows are the windows of the headers that name none.
	headerWindows map[policy.Unit]time.Duration
	// refills means that its reset headers say "full again", not "retry then".
	refills bool
	// dayEndsIn is the zone whose midnight resets its daily limits.
	dayEndsIn string
	// shortWaitsOnly means that it names a wait of seconds even for a daily limit.
	shortWaitsOnly bool
	// clockOffset is the UTC offset of the times that it writes without one.
	clockOffset string
}

type rule struct {
	words lazyPattern
	class Class
}

// pool applies to a refusal that holds the words, or that spent the quota of
// these headers.
type pool struct{ words, headers, models string }

var providers = []provider{
	{
		names: []string{"openrouter"}, shapes: []string{"openrouter", "free-models-per-"},
		pools:     []pool{{words: "free models per", models: "*:free"}},
		dayEndsIn: "UTC",
	},
	{
		names: []string{"groq"}, header: "x-groq-region", shapes: []string{"groq.com", "service tier `"},
		headerWindows: map[policy.Unit]time.Duration{policy.Requests: day, policy.Tokens: time.Minute},
		refills:       true,
	},
	{
		names: []string{"gemini", "google"}, shapes: []string{"googleapis.com", "ai.google.dev", "resource_exhausted"},
		rules:     []rule{{pattern(`exceeded your current quota`), Rate}},
		dayEndsIn: "America/Los_Angeles", shortWaitsOnly: true,
	},
	{
		names: []string{"dashscope", "aliyun", "alibaba", "bailian"}, shapes: []string{"aliyun.com", "alibabacloud.com", "allocated quota", "allocationquota"},
		rules: []rule{
			{pattern(`free allocated quota|free tier|good standing`), Billing},
			{pattern(`(hour|week|month) allocated quota`), Daily},
			{pattern(`exceeded your current quota|allocated quota`), Rate},
		},
	},
	{
		names: []string{"modelscope"}, header: "modelscope-ratelimit-requests-limit",
		pools: []pool{{headers: "requests", models: "*"}},
	},
	{
		names: []string{"zai", "z.ai", "z-ai", "zhipu", "bigmodel"}, shapes: []string{"your limit will reset at", "限额将在"},
		rules: []rule{
			{pattern(`(?m)^(1113|1309|1311)$`), Billing},
			{pattern(`(?m)^(1304|1308|1310)$`), Daily},
			{pattern(`(?m)^(1305|1312)$`), Overload},
		},
		clockOffset: "+08:00",
	},
	{
		names: []string{"opencode"}, shapes: []string{"freeusagelimiterror"},
		rules:     []rule{{pattern(`free usage`), Daily}},
		dayEndsIn: "UTC",
	},
	{
		names: []string{"azure"}, shapes: []string{"azure openai", "aka.ms/"},
		// Azure names a day's wait for a request that no minute's tokens can hold.
		rules: []rule{{pattern(`token rate limit.*retry after 86400 seconds`), TooLarge}},
	},
	{
		names: []string{"anthropic"}, header: "anthropic-ratelimit-requests-limit", shapes: []string{"anthropic.com", "claude.com"},
		headerWindows: map[policy.Unit]time.Duration{policy.Requests: time.Minute, policy.Tokens: time.Minute},
		refills:       true,
	},
	{
		names: []string{"openai"}, header: "openai-version", shapes: []string{"platform.openai.com"},
		refills: true,
	},
}

var unlisted provider

// recognise trusts the host most and the name least, since users choose it.
func recognise(r Response, errorText string) *provider {
	host, name := strings.ToLower(r.Host), strings.ToLower(r.Provider)
	for _, matches := range []func(p *provider) bool{
		func(p *provider) bool { return containsAny(host, p.names) },
		func(p *provider) bool { return containsAny(errorText, p.shapes) },
		func(p *provider) bool { return p.header != "" && r.Header.Get(p.header) != "" },
		func(p *provider) bool { return containsAny(name, p.names) },
	} {
		for i := range providers {
			if matches(&providers[i]) {
				return &providers[i]
			}
		}
	}
	return &unlisted
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// rule returns the class that the provider's own rules give, or none.
func (p *provider) rule(words string) Class {
	for _, r := range p.rules {
		if r.words().MatchString(words) {
			return r.class
		}
	}
	return ""
}

// pool returns the pattern of the models that a refusal covers, or none.
func (p *provider) pool(words, spentHeaders string) string {
	for _, pool := range p.pools {
		if pool.words != "" && strings.Contains(words, pool.words) || pool.headers != "" && pool.headers == spentHeaders {
			return pool.models
		}
	}
	return ""
}
