package camelhttp

import (
	"bytes"

	"github.com/tidwall/gjson"
)

// maxUsage is more than any provider's usage object takes.
const maxUsage = 4 << 10

// usage is the tokens that a response has reported so far. Streams repeat
// running totals or, like Anthropic's, send input and output apart, so each
// field keeps its largest value.
type usage struct {
	input, output, total int
}

func (u *usage) tokens() int { return max(u.total, u.input+u.output) }

// read takes the last usage object of a record. It searches for the key rather
// than parsing, since of a long record only the end is kept. Inside a JSON string
// the key's quotes would be escaped, so a model's own words cannot match.
func (u *usage) read(record []byte) {
	for _, key := range []string{`"usage"`, `"usageMetadata"`} {
		at := bytes.LastIndex(record, []byte(key))
		if at < 0 {
			continue
		}
		value, isKey := bytes.CutPrefix(bytes.TrimSpace(record[at+len(key):]), []byte(":"))
		object := gjson.ParseBytes(value[:min(len(value), maxUsage)])
		if !isKey || !object.IsObject() {
			continue
		}
		field := func(name string) int { return count(object.Get(name)) }
		// Anthropic leaves cache writes out of input_tokens, though they count against its limits.
		u.input = max(u.input, field("prompt_tokens"), field("input_tokens")+field("cache_creation_input_tokens"))
		u.output = max(u.output, field("completion_tokens"), field("output_tokens"))
		u.total = max(u.total, field("total_tokens"), field("totalTokenCount"))
	}
}
