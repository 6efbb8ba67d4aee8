package response

import "bytes"

// errorInSuccess returns the error that a 2xx body carries, or nil.
func errorInSuccess(body []byte) any {
	if !bytes.Contains(body, []byte("error")) {
		return nil
	}
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("[")) {
		return errorInJSON(body)
	}
	return errorInEvents(body)
}

// errorInEvents returns the first error in a stream of server-sent events, or nil.
func errorInEvents(body []byte) any {
	isError := false
	for line := range bytes.Lines(body) {
		field, value, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		switch string(field) {
		case "event":
			isError = string(bytes.TrimSpace(value)) == "error"
		case "data":
			if isError {
				return string(bytes.TrimSpace(value))
			}
			if found := errorInJSON(value); found != nil {
				return found
			}
		}
	}
	return nil
}

func errorInJSON(data []byte) any {
	// Quotes in the model's text are escaped, so most successes end here undecoded.
	if !bytes.Contains(data, []byte(`"error"`)) {
		return nil
	}
	_, value, _ := cutJSON(string(data))
	return errorIn(value)
}

// errorIn looks only where protocols put errors, never in content or tool calls.
func errorIn(value any) any {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			if found := errorIn(item); found != nil {
				return found
			}
		}
	case map[string]any:
		detail, _ := v["error"].(map[string]any)
		if len(detail) > 0 || scalar(v["error"]) != "" || v["type"] == "error" || v["object"] == "error" {
			return v
		}
		return errorIn([]any{v["choices"], v["response"]})
	}
	return nil
}
