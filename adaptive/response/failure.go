package response

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxText bounds the text that the patterns search. Real errors are far shorter.
	maxText = 8 << 10
	// maxDepth bounds the walk through an error, JSON within strings included.
	maxDepth = 12
)

// errorFields hold a provider's own account of a failure, the main one first.
// Other fields hold identifiers or echo the request.
var errorFields = []string{
	"message", "msg", "error", "errors", "detail", "title", "metadata", "raw",
	"details", "violations", "type", "code", "status", "reason", "limit_source",
}

// waitFields hold a delay, in seconds unless it names its unit.
var waitFields = []string{"retryDelay", "retry_after", "retry_after_seconds", "resets_in_seconds"}

// statusInText finds the status in a client's wording of a failure, such as
// "429: {...}" or "API error (HTTP 429)".
var statusInText = pattern(`(?i)^(?:[^{\n]{0,40}?(?:error:? |error \(|http |status:? |code:? ))?([45]\d\d)(?:[:) ]|$)`)

// failure is an error with its wrapping removed.
type failure struct {
	// status is the one that the error stands for, or zero if none is known.
	status int
	// header includes the headers that the body quotes.
	header http.Header
	// text is the error's fields in lower case, and words the same by [toWords].
	text, words string
	// violations and delay are what structured fields state.
	violations []quota
	delay      string
}

func (f *failure) says(p lazyPattern) bool { return p().MatchString(f.words) }

// failureOf unwraps the error in a response, if it has one.
func failureOf(r Response) (f failure, failed bool) {
	body := r.Body[:min(len(r.Body), MaxBody)]
	f = failure{status: r.Status, header: r.Header}
	var root any
	if r.Status/100 == 2 {
		if root = errorInSuccess(body); root == nil {
			return f, false
		}
		f.status = 0
	} else if root = errorInEvents(body); root == nil {
		root = string(bytes.TrimSpace(body))
	}

	if text, ok := root.(string); ok && f.status == 0 {
		if m := statusInText().FindStringSubmatch(text); m != nil {
			f.status, _ = strconv.Atoi(m[1])
		}
	}
	f.header = http.Header{}
	maps.Copy(f.header, r.Header)
	var text strings.Builder
	f.collect(root, &text, maxDepth)
	plain := strings.ReplaceAll(text.String(), "\u00a0", " ") // as copied from a web page
	f.text, f.words = strings.ToLower(plain), toWords(plain)
	return f, true
}

// collect gathers the text and the structured facts of one JSON value.
func (f *failure) collect(value any, text *strings.Builder, depth int) {
	if depth == 0 || text.Len() >= maxText {
		return
	}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			f.collect(item, text, depth-1)
		}
	case map[string]any:
		f.collectFacts(v)
		for _, field := range errorFields {
			f.collect(v[field], text, depth-1)
		}
	case string, json.Number:
		before, inner, after := cutJSON(scalar(v))
		writeLine(text, before)
		f.collect(inner, text, depth-1)
		writeLine(text, after)
	}
}

func writeLine(text *strings.Builder, line string) {
	if room := maxText - text.Len(); room > 0 && line != "" {
		text.WriteString(line[:min(len(line), room)])
		text.WriteByte('\n')
	}
}

func (f *failure) collectFacts(object map[string]any) {
	for _, field := range []string{"code", "status", "status_code"} {
		if n, _ := strconv.Atoi(scalar(object[field])); f.status == 0 && n >= 400 && n < 600 {
			f.status = n
		}
	}
	for _, field := range waitFields {
		if delay := scalar(object[field]); delay != "" {
			f.delay = delay
		}
	}
	quoted, _ := object["headers"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(quoted)) {
		f.header.Set(name, scalar(quoted[name]))
	}
	// Google's QuotaFailure and ErrorInfo name the quota and give its size.
	for _, fields := range [][2]string{{"quotaId", "quotaValue"}, {"quota_limit", "quota_limit_value"}} {
		if name := scalar(object[fields[0]]); name != "" {
			q := quotaNamed(toWords(name))
			q.limit = count(scalar(object[fields[1]]))
			f.violations = append(f.violations, q)
		}
	}
}

// cutJSON splits a text around the JSON object, or array of objects, inside it.
// Clients and routers put a provider's body after words of their own.
func cutJSON(text string) (before string, value any, after string) {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return text, nil, ""
	}
	if lead := strings.TrimRight(text[:start], " \t\r\n"); strings.HasSuffix(lead, "[") {
		start = len(lead) - 1
	}
	decoder := json.NewDecoder(strings.NewReader(text[start:]))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return text, nil, ""
	}
	return text[:start], value, text[start+int(decoder.InputOffset()):]
}

func scalar(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case json.Number:
		return v.String()
	}
	return ""
}
