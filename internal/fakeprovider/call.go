package fakeprovider

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"
)

// TokensHeader lets a request name its true size, to make an estimate wrong on purpose.
const TokensHeader = "Fake-Tokens"

// Call is one request, as the provider saw it.
type Call struct {
	At     time.Time
	Header http.Header
	Body   []byte
	Model  string
	Stream bool
	// Tokens is what the call is charged, and reported as its total usage: one
	// for every four bytes of Body, unless the request sets [TokensHeader].
	Tokens int
	// Step counts from 1 within a turn. It is zero for a call that offers no tools.
	Step int
	// Title marks the Harness's request for a session title.
	Title bool
	// Status is the answer's. It is zero while a script decides.
	Status int
}

func readCall(r *http.Request) (Call, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Call{}, err
	}
	var request struct {
		Model    string
		Stream   bool
		Tools    []struct{}
		Messages []struct {
			Role      string
			ToolCalls []struct{} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return Call{}, err
	}
	call := Call{At: time.Now(), Header: r.Header, Body: body, Model: request.Model, Stream: request.Stream, Tokens: len(body) / 4}
	if tokens, err := strconv.Atoi(r.Header.Get(TokensHeader)); err == nil {
		call.Tokens = tokens
	}
	if len(request.Tools) == 0 {
		call.Title = bytes.Contains(body, []byte("concise title"))
		return call, nil
	}
	call.Step = 1
	for _, message := range request.Messages {
		switch {
		case len(message.ToolCalls) > 0:
			call.Step++
		case message.Role == "assistant":
			call.Step = 1
		}
	}
	return call, nil
}
