package response

var generalExamples = []example{
	{name: "bare 429", status: 429, want: "rate"},
	{name: "plain 500", status: 500, body: message("internal error"), want: "other"},
	{name: "plain 401", status: 401, body: message("Invalid token"), want: "other"},
	{name: "plain 503", status: 503, body: "<html>Service Unavailable</html>", want: "other"},
	{name: "503 with a wait", status: 503, headers: "retry-after: 5", want: "overload wait=5s"},
	{name: "503 overloaded", status: 503, body: message("The model is overloaded."), want: "overload"},
	{name: "a proxy's 502 about a limit", status: 502, body: message("rate limit hit"), want: "overload"},
	{name: "400 that quotes the prompt", status: 400, body: message("bad role near 'rate limit of 5 requests per minute'"), want: "other"},
	{name: "context window", status: 400, body: message("maximum context length is 8192 tokens, you requested 9000"), want: "other"},
	{name: "403 about a limit", status: 403, body: message("API rate limit exceeded"), want: "rate"},
	{name: "403 that only mentions limits", status: 403, body: message("Key revoked. See the page on rate limits."), want: "other"},
	{name: "498", status: 498, body: message("Flex tier capacity exceeded"), want: "overload"},
	{name: "quota wording about the balance", status: 429, body: message("Token quota exceeded, check your account balance"), want: "billing"},
	{
		name: "advice about output tokens", status: 429, body: message("Request too large on tokens per min (TPM): Limit 500, Requested 800. Reduce the output tokens."),
		want: "too-large tokens [500 tokens/1m0s]",
	},
	{name: "402", status: 402, headers: "retry-after: 5", want: "billing"},
	{name: "no credit as a 400", status: 400, body: message("Your credit balance is too low."), want: "billing"},
	{name: "no credit in Chinese", status: 429, body: message("账户余额不足"), want: "billing"},
	{name: "quota wording alone", status: 429, body: `{"error":{"code":"insufficient_quota"}}`, want: "billing"},
	{name: "quota wording with a wait", status: 429, headers: "retry-after: 8", body: `{"error":{"code":"insufficient_quota"}}`, want: "rate wait=8s"},
	{name: "413", status: 413, want: "too-large"},
	{
		name: "more tokens than the limit", status: 429, body: message("Rate limit reached on tokens per minute (TPM): Limit 7000, Used 0, Requested ~9001. Please try again in 17.2s."),
		want: "too-large tokens [7000 tokens/1m0s]",
	},
	{
		name: "requests a minute", status: 429, body: message("Rate limit reached on requests per min (RPM): Limit 3, Used 3, Requested 1. Please try again in 20s. Need more tokens?"),
		want: "rate wait=20s [3 requests/1m0s]",
	},
	{name: "size before the unit", status: 429, body: message("Trial keys are limited to 1,200 API calls / day."), want: "daily [1200 requests/24h0m0s]"},
	{name: "size after the initials", status: 429, body: message("reached max RPM: 6, try again after 2 seconds"), want: "rate wait=2s [6 requests/1m0s]"},
	{name: "window in seconds", status: 429, body: message("Rate limit of 75 per 86400s exceeded for UserByModelByDay. Please wait 600 seconds."), want: "daily wait=10m0s [75 requests/24h0m0s]"},
	{name: "unit in an identifier", status: 429, body: message("Rate limit of 9000 per 60s exceeded for UserByModelByMinuteTokens."), want: "rate tokens [9000 tokens/1m0s]"},
	{name: "output tokens are not adopted", status: 429, body: message("exceeds the rate limit of 4,000 output tokens per minute"), want: "rate tokens"},
	{name: "an hour is long", status: 429, body: message("Requests per hour limit exceeded"), want: "daily"},
	{name: "a month is not stated", status: 429, body: message("limited to 900 calls per month"), want: "daily"},
	{name: "a day in Chinese", status: 429, body: message("今日调用次数已达上限"), want: "daily"},
	{name: "a wait in Chinese", status: 429, body: message("请求过于频繁，请 15 秒后重试"), want: "rate wait=15s"},
	{name: "an offer is not a limit", status: 429, body: message("Slow down. Upgrade for a limit of 5000 requests per day."), want: "rate"},
	{name: "a wait in words", status: 429, body: message("Try again in 2 minutes and 5 seconds."), want: "rate wait=2m5s"},
	{name: "no-break spaces", status: 429, body: "retry in\u00a05\u00a0s", want: "rate wait=5s"},
	{name: "a wait in a field", status: 429, body: `{"detail":"Request was throttled.","retry_after":4}`, want: "rate wait=4s"},
	{name: "milliseconds come first", status: 429, headers: "retry-after: 2; retry-after-ms: 1500", want: "rate wait=1.5s"},
	{name: "concurrency", status: 429, body: message("Too many concurrent requests"), want: "concurrency"},
	{name: "a named limit beats talk of demand", status: 429, body: message("High demand: limited to 8 requests per minute."), want: "rate [8 requests/1m0s]"},
	{name: "a router's upstream", status: 429, body: `{"error":{"message":"Provider returned error","metadata":{"raw":"limited to 2 requests per day"}}}`, want: "overload"},
	{
		name: "headers that name their window", status: 200, headers: "x-ratelimit-limit-req-10-second: 7; x-ratelimit-limit-tokens-minute: 9000; x-ratelimit-limit-requests: 60; server: x",
		want: "ok [7 requests/10s] [9000 tokens/1m0s]",
	},
	{name: "senseless header limits", status: 200, headers: "x-ratelimit-limit-req-minute: -1; x-ratelimit-limit-tokens-day: 0; x-ratelimit-limit-images-minute: 2", want: "ok"},
	{name: "a header limit of zero", status: 429, headers: "x-ratelimit-limit-req-minute: 0", want: "billing"},
	{
		name: "only the spent quota's reset counts", status: 429,
		headers: "x-ratelimit-remaining-requests-day: 40; x-ratelimit-reset-requests-day: 7000; x-ratelimit-remaining-tokens-minute: 0; x-ratelimit-reset-tokens-minute: 11.25",
		want:    "rate tokens wait=11.25s",
	},
	{
		name: "a spent day in the headers", status: 429, headers: "x-ratelimit-limit-requests-day: 30; x-ratelimit-remaining-requests-day: 0; x-ratelimit-reset-requests-day: 1799762400",
		want: "daily wait=2h0m0s [30 requests/24h0m0s]",
	},
	{name: "our clock is an hour ahead", status: 429, headers: "date: Tue, 12 Jan 2027 11:00:00 GMT; retry-after: Tue, 12 Jan 2027 11:00:40 GMT", want: "rate wait=40s"},
}

func googleQuota(violations string) string {
	return `{"error":{"message":"You exceeded your current quota, check your plan and billing details. Please retry in 9.0004s.",
	"status":"RESOURCE_EXHAUSTED","details":[{"violations":[` + violations + `]},{"retryDelay":"9s"}]}}`
}

const (
	googleMinute = `{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel","quotaValue":"15"}`
	googleDay    = `{"quotaId":"GenerateRequestsPerDayPerProjectPerModel","quotaValue":"200"}`
	googleTokens = `{"quotaId":"GenerateContentInputTokensPerModelPerMinute","quotaValue":"125000"}`
	groqHeaders  = "x-ratelimit-limit-requests: 7000; x-ratelimit-limit-tokens: 8000"
	groqLimits   = "ok [7000 requests/24h0m0s] [8000 tokens/1m0s]"
	quotaOrBill  = "You exceeded your current quota, please check your plan and billing details."
)

var providerExamples = []example{
	{name: "by name", provider: "My-Groq", status: 200, headers: groqHeaders, want: groqLimits},
	{name: "by host, whatever the name", provider: "openai", host: "api.groq.com", status: 200, headers: groqHeaders, want: groqLimits},
	{name: "by header", provider: "fast", status: 200, headers: groqHeaders + "; x-groq-region: eu", want: groqLimits},
	{
		name: "groq day", provider: "groq", status: 429, body: message("Rate limit reached on tokens per day (TPD): Limit 90000, Used 89000, Requested 2000. Please try again in 1h2m3.5s. Upgrade at https://console.groq.com/settings/billing"),
		want: "daily tokens wait=1h2m3.5s [90000 tokens/24h0m0s]",
	},
	{
		name: "openrouter minute", status: 429,
		body: `{"error":{"message":"Rate limit exceeded: free-models-per-min.","metadata":{"headers":{"X-RateLimit-Limit":"16","X-RateLimit-Remaining":"0","X-RateLimit-Reset":"1799755221000"}}}}`,
		want: "rate pool=*:free wait=21s [16 requests/1m0s *:free]",
	},
	{name: "openrouter day", status: 429, body: message("Rate limit exceeded: free-models-per-day-high-balance. Add 10 credits to unlock 1000 free model requests per day"), want: "daily pool=*:free wait=12h0m0s"},
	{name: "gemini minute in an array", status: 429, body: "[\n" + googleQuota(googleMinute) + "\n]", want: "rate wait=9.001s [15 requests/1m0s]"},
	{name: "gemini tokens", status: 429, body: googleQuota(googleTokens), want: "rate tokens wait=9.001s [125000 tokens/1m0s]"},
	{name: "gemini tokens and requests", status: 429, body: googleQuota(googleTokens + "," + googleMinute), want: "rate wait=9.001s [15 requests/1m0s] [125000 tokens/1m0s]"},
	{name: "gemini day", status: 429, body: googleQuota(googleMinute + "," + googleDay), want: "daily wait=20h0m0s [15 requests/1m0s] [200 requests/24h0m0s]"},
	{name: "gemini as a string in a wrapper", status: 429, body: message(googleQuota(googleDay)), want: "daily wait=20h0m0s [200 requests/24h0m0s]"},
	{
		name: "gemini zero in the message", status: 429,
		body: `{"error":{"message":"Quota exceeded for metric: requests, limit: 0, model: m","details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}`, want: "billing",
	},
	{name: "gemini zero in the details", status: 429, body: `{"error":{"details":[{"metadata":{"quota_limit":"RequestsPerMinutePerRegion","quota_limit_value":"0"}}]}}`, want: "billing"},
	{name: "gemini's long wait stands", provider: "gemini", status: 429, body: message("Your quota will reset after 4h2m."), want: "daily wait=4h2m0s"},
	{name: "one wording on openai", provider: "openai", status: 429, body: message(quotaOrBill), want: "billing"},
	{name: "one wording on gemini", provider: "google", status: 429, body: message(quotaOrBill), want: "rate"},
	{name: "one wording on dashscope", status: 429, body: message(quotaOrBill + " See https://www.alibabacloud.com/help/error-code#token-limit"), want: "rate tokens"},
	{name: "dashscope free quota", status: 429, body: message("Free allocated quota exceeded."), want: "billing"},
	{name: "openai's reset is not a wait", provider: "openai", status: 429, headers: "x-ratelimit-remaining-requests: 0; x-ratelimit-reset-requests: 59s", want: "rate"},
	{
		name: "anthropic headers", status: 200, headers: "anthropic-ratelimit-requests-limit: 5; anthropic-ratelimit-input-tokens-limit: 10000; anthropic-ratelimit-output-tokens-limit: 4000",
		want: "ok [5 requests/1m0s] [10000 tokens/1m0s]",
	},
	{name: "azure never fits", provider: "azure", status: 429, body: message("You have exceeded token rate limit. Please retry after 86400 seconds."), want: "too-large tokens"},
	{name: "azure calls for a day", provider: "azure", status: 429, body: message("You have exceeded call rate limit. Please retry after 86400 seconds."), want: "daily wait=24h0m0s"},
	{name: "zai code", provider: "zhipu", status: 429, body: `{"error":{"code":1305,"message":"请稍后再试"}}`, want: "overload"},
	{name: "zai concurrency", provider: "zai", status: 429, body: `{"error":{"code":"1302","message":"High concurrency usage"}}`, want: "concurrency"},
	{name: "zai writes Beijing time", status: 429, body: message("已达到 5 小时的使用上限。您的限额将在 2027-01-12 23:30:00 重置。"), want: "daily wait=3h30m0s"},
	{name: "a time with no known zone", status: 429, body: message("Weekly limit. Resets at 2027-01-13 08:00:00"), want: "daily"},
	{name: "zen day", status: 429, body: `{"error":{"type":"FreeUsageLimitError","message":"Rate limit exceeded."}}`, want: "daily wait=12h0m0s"},
	{name: "modelscope account", provider: "modelscope", status: 429, headers: "modelscope-ratelimit-requests-remaining: 0", body: message("Today's quota is used up"), want: "daily pool=*"},
	{name: "modelscope model", provider: "modelscope", status: 429, headers: "modelscope-ratelimit-model-requests-remaining: 0", body: message("Today's quota is used up"), want: "daily"},
}

var failureTextExamples = []example{
	{name: "status and JSON", body: `429: {"message":"Rate limit reached on tokens per minute: Limit 900, Used 800, Requested 401. Try again in 350ms"}`, want: "rate tokens wait=350ms [900 tokens/1m0s]"},
	{name: "status alone", body: "429 status code (no body)", want: "rate"},
	{name: "status in brackets", body: "DeepSeek API error (HTTP 429)", want: "rate"},
	{name: "status after a prefix", body: `OpenAI API error (402): {"message":"no"}`, want: "billing"},
	{name: "truncated JSON", body: `429: {"message":"limit of 10 requests per minute","det... [truncated 70 chars]`, want: "rate [10 requests/1m0s]"},
	{name: "text after the JSON", body: "429: {\"message\":\"failed\"}\nrate-limited upstream", want: "overload"},
	{name: "message alone", body: "Too many tokens, please wait before trying again.", want: "rate tokens"},
	{name: "gemini's message alone", body: quotaOrBill + " Quota exceeded for metric: generativelanguage.googleapis.com/free_tier_requests, limit: 10\nPlease retry in 3s.", want: "rate wait=3s"},
	{name: "a number that is no status", body: "Expected 429 items in the list", want: "other"},
	{name: "a server error", body: `500: {"message":"oops"}`, want: "other"},
	{name: "a network error", body: "fetch failed", want: "other"},
	{name: "nothing", want: "other"},
}

const modelsWords = `"Here is one: {\"error\":{\"code\":429}}\ndata: {\"error\":\"rate limit\"}\nevent: error"`

var successExamples = []example{
	{name: "no body", status: 200, want: "ok"},
	{name: "the model's words", status: 200, body: `{"choices":[{"message":{"content":` + modelsWords + `}}],"error":null}`, want: "ok"},
	{name: "the model's words in a stream", status: 200, body: `data: {"choices":[{"delta":{"content":` + modelsWords + "}}]}\n\ndata: [DONE]\n\n", want: "ok"},
	{name: "the model's one word", status: 200, body: `data: {"choices":[{"delta":{"content":"error"}}]}`, want: "ok"},
	{name: "a tool's input", status: 200, body: `{"content":[{"type":"tool_use","input":{"error":{"code":429}}}]}`, want: "ok"},
	{name: "plain text", status: 200, body: `An error such as {"error":{"code":429}} means: rate limit`, want: "ok"},
	{name: "an error after keep-alive spaces", status: 200, body: "\n  \n" + `{"error":{"code":429,"message":"wait"}}`, want: "rate"},
	{name: "an error in a choice", status: 200, body: `{"choices":[{"error":{"code":402}}]}`, want: "billing"},
	{name: "an error in an array", status: 200, body: `[{"candidates":[]},{"error":{"code":429}}]`, want: "rate"},
	{name: "an error after content", status: 200, body: ": ping\r\n\r\ndata: {\"choices\":[]}\r\n\r\ndata: " + message("Rate limit exceeded") + "\r\n\r\n", want: "rate"},
	{name: "an error event", status: 200, body: "event:error\ndata:{\"code\":\"Throttling\"}\n\n", want: "rate"},
	{name: "a failed response", status: 200, body: `data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}`, want: "rate"},
	{name: "an error about something else", status: 200, body: "data: " + message("stream reset"), want: "other"},
	{name: "one event's data alone", status: 200, body: `{"type":"error","error":{"type":"overloaded_error"}}`, want: "overload"},
}
