package fakeprovider

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

type object = map[string]any

// Refusal returns the 429 that the provider sends for a cause. It states
// retryAfter, unless that is zero, and never the limit.
func Refusal(cause Cause, retryAfter time.Duration) *Answer {
	message := "Rate limit reached for " + string(cause) + "."
	if cause == TooManyOpen {
		message = "Too many concurrent requests."
	}
	answer := &Answer{
		Status: http.StatusTooManyRequests,
		Header: http.Header{},
		Body:   fmt.Sprintf(`{"error":{"message":%q,"type":%q,"code":"rate_limit_exceeded"}}`, message, cause),
	}
	if retryAfter > 0 {
		answer.Header.Set("Retry-After", strconv.FormatFloat(retryAfter.Seconds(), 'f', -1, 64))
	}
	return answer
}

// complete answers an accepted call. Write errors mean that the client has gone.
func (p *Provider) complete(ctx context.Context, w http.ResponseWriter, call Call) {
	message, finish := p.message(call)
	usage := object{"prompt_tokens": call.Tokens - 1, "completion_tokens": 1, "total_tokens": call.Tokens}
	completion := func(kind string, usage object, choice object) []byte {
		choice["index"] = 0
		data, _ := json.Marshal(object{
			"id": "chatcmpl-fake", "object": kind, "created": call.At.Unix(), "model": call.Model,
			"choices": []object{choice}, "usage": usage,
		})
		return data
	}

	if !call.Stream {
		p.hold(ctx)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(completion("chat.completion", usage, object{"message": message, "finish_reason": finish}))
		return
	}
	const chunk = "chat.completion.chunk"
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "data: %s\n\n", completion(chunk, nil, object{"delta": message}))
	_ = http.NewResponseController(w).Flush()
	p.hold(ctx)
	// Left unflushed, so that the client sees the end only after the judge has.
	_, _ = fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", completion(chunk, usage, object{"delta": object{}, "finish_reason": finish}))
}

func (p *Provider) message(call Call) (message object, finish string) {
	switch {
	case call.Title:
		return object{"role": "assistant", "content": "A test task"}, "stop"
	case call.Step == 0 || call.Step >= p.options.Steps:
		return object{"role": "assistant", "content": FinalText}, "stop"
	}
	// The pattern varies because the Harness objects to repeated tool calls.
	glob := object{"name": "glob", "arguments": fmt.Sprintf(`{"pattern":"step-%d-*"}`, call.Step)}
	toolCall := object{"index": 0, "id": "call_" + rand.Text(), "type": "function", "function": glob}
	return object{"role": "assistant", "tool_calls": []object{toolCall}}, "tool_calls"
}

func (p *Provider) hold(ctx context.Context) {
	select {
	case <-time.After(p.options.Hold):
	case <-ctx.Done():
	}
}
