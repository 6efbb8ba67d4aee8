package plugin

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/camel-coord/camel-coord/adaptive/response"
)

// failure is the Harness's account of a failed model call.
type failure struct {
	Message      string  `json:"message"`
	Code         string  `json:"code"`
	Status       int     `json:"status"`
	RetryAfterMs float64 `json:"providerRetryAfterMs"`
}

// exchange is what the shim saw of the HTTP response. It is empty for an adapter
// that does not use Node's fetch.
type exchange struct {
	Host    string   `json:"host"`
	Status  int      `json:"status"`
	Headers []string `json:"headers"` // names and values in turn
	Body    string   `json:"body"`
}

// answer is how a provider answered. Failure is nil for a success.
type answer struct {
	Failure  *failure `json:"failure"`
	Exchange exchange `json:"exchange"`
}

func (a *answer) verdict(provider string) response.Verdict {
	seen := response.Response{Provider: provider, Host: a.Exchange.Host, Status: http.StatusOK, Header: http.Header{}, At: time.Now()}
	for pairs := a.Exchange.Headers; len(pairs) >= 2; pairs = pairs[2:] {
		if response.KeepsHeader(pairs[0]) {
			seen.Header.Add(pairs[0], pairs[1])
		}
	}
	if a.Failure == nil {
		return response.Read(seen)
	}

	seen.Status = cmp.Or(a.Failure.Status, a.Exchange.Status)
	if a.Failure.RetryAfterMs > 0 && a.Exchange.Status == 0 {
		seen.Header.Set("Retry-After-Ms", strconv.FormatFloat(a.Failure.RetryAfterMs, 'f', -1, 64))
	}
	// The body says more than the Harness's text, unless the failure came later in the stream.
	if seen.Body = []byte(a.Exchange.Body); len(seen.Body) > 0 {
		if verdict := response.Read(seen); verdict.Class != response.OK {
			return verdict
		}
	}
	if seen.Body = []byte(a.Failure.Message); seen.Status < http.StatusBadRequest {
		seen.Status = 0 // the status is not this failure's
	}
	verdict := response.Read(seen)
	if verdict.Class == response.OK {
		verdict.Class = response.Other
	}
	return verdict
}
