package classify

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/camel-coord/camel-coord/adaptive/response"
	"github.com/camel-coord/camel-coord/internal/table"
	"github.com/camel-coord/camel-coord/policy"
)

var meanings = map[response.Class]string{
	response.OK:          "the request was accepted",
	response.Rate:        "a short limit; wait and try again",
	response.Daily:       "a long limit; wait for its reset",
	response.Concurrency: "too many open requests; back off and try again",
	response.Overload:    "the provider is busy; back off and try again",
	response.TooLarge:    "the request is too large; waiting cannot help",
	response.Billing:     "no credit or no allowance; waiting cannot help",
	response.Other:       "a failure that is not about limits",
}

// Text writes a verdict for people.
func Text(w io.Writer, v response.Verdict) error {
	var out strings.Builder
	fmt.Fprintf(&out, "class  %s: %s\n", v.Class, meanings[v.Class])
	if v.AboutTokens {
		out.WriteString("about  tokens, not the request count\n")
	}
	if v.Pool != "" {
		fmt.Fprintf(&out, "pool   %s\n", v.Pool)
	}
	if v.HasWait {
		fmt.Fprintf(&out, "wait   %s\n", v.Wait)
	} else if v.Class.Temporary() {
		out.WriteString("wait   not stated\n")
	}
	for _, l := range v.Limits {
		fmt.Fprintf(&out, "limit  %s per %s\n", table.Count(l.Limit, strings.TrimSuffix(string(l.Unit), "s")), table.Duration(l.Window))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

type jsonVerdict struct {
	Class  response.Class `json:"class"`
	WaitMs *int64         `json:"waitMs"`
	Limits []jsonLimit    `json:"limits"`
}

type jsonLimit struct {
	Unit     policy.Unit `json:"unit"`
	Limit    int64       `json:"limit"`
	WindowMs int64       `json:"windowMs"`
}

// JSON writes a verdict's class, wait and limits as one line.
func JSON(w io.Writer, v response.Verdict) error {
	out := jsonVerdict{Class: v.Class, Limits: []jsonLimit{}}
	if v.HasWait {
		out.WaitMs = new(v.Wait.Milliseconds())
	}
	for _, l := range v.Limits {
		out.Limits = append(out.Limits, jsonLimit{Unit: l.Unit, Limit: l.Limit, WindowMs: l.Window.Milliseconds()})
	}
	return json.NewEncoder(w).Encode(out)
}
