package policy

// Unit is what a limit counts.
type Unit string

// The units.
const (
	Requests   Unit = "requests"
	Tokens     Unit = "tokens"
	Concurrent Unit = "concurrent"
)

// Limit is one of the account's real limits, declared once for the whole team.
// Exactly one of Requests, Tokens and Concurrent is set. Requests and Tokens
// come with either WindowMs or ResetsDaily.
type Limit struct {
	Provider string `json:"provider"`
	// Model is a pattern in which * matches anything. Empty matches every model.
	Model string `json:"model,omitempty"`
	// Pooled makes the matching models share the limit.
	Pooled     bool  `json:"pooled,omitempty"`
	Requests   int64 `json:"requests,omitempty"`
	Tokens     int64 `json:"tokens,omitempty"`
	Concurrent int64 `json:"concurrent,omitempty"`
	WindowMs   int64 `json:"windowMs,omitempty"`
	// ResetsDaily is the IANA zone whose midnight resets the count.
	ResetsDaily string `json:"resetsDaily,omitempty"`
	// ReserveMaxTokens charges a request's max_tokens until its usage is known.
	ReserveMaxTokens bool `json:"reserveMaxTokens,omitempty"`
}
