package camelhttp

import (
	"compress/gzip"
	"io"
	"math"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/camel-coord/camel-coord/policy"
)

const (
	// maxInflated bounds what a compressed request may cost to read.
	maxInflated = 64 << 20
	// A run of base64 is an image or a file, whose length says little about its cost.
	// It counts as attachmentText bytes. Sampling finds it without reading every byte.
	attachmentText = 4 << 10
	sampleEvery    = 1 << 10
	sampleLength   = 128
)

var (
	geminiPath = regexp.MustCompile(`/(?:models|tunedModels)/([^/:]+):[a-zA-Z]+$`)
	// Token counting names a model, but providers limit it apart from the model.
	countingPath = regexp.MustCompile(`(?::countTokens|/count_tokens|/input_tokens)$`)
)

// call is what pacing needs to know of a request. Without a model it is no model call.
type call struct {
	model             string
	tokens, maxTokens int
}

// parseCall trusts no Content-Type but a form's: curl labels JSON as a form's fields.
func parseCall(path string, header http.Header, body string) call {
	if countingPath.MatchString(path) {
		return call{}
	}
	if strings.EqualFold(header.Get("Content-Encoding"), "gzip") {
		body = inflate(body)
	}
	if kind, params, _ := mime.ParseMediaType(header.Get("Content-Type")); kind == "multipart/form-data" {
		return call{model: formModel(body, params["boundary"])}
	}
	c := jsonCall(strings.TrimPrefix(body, "\ufeff"))
	if match := geminiPath.FindStringSubmatch(path); match != nil {
		c.model = match[1]
	}
	// A copy, or whatever remembers the route would keep the whole prompt alive.
	c.model = strings.Clone(c.model)
	return c
}

func jsonCall(body string) call {
	c := call{tokens: policy.EstimateTokens(textBytes(body))}
	gjson.Parse(body).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "model":
			c.model = value.Str
		case "max_tokens", "max_completion_tokens", "max_output_tokens":
			c.maxTokens = max(c.maxTokens, count(value))
		case "generationConfig", "generation_config":
			c.maxTokens = max(count(value.Get("maxOutputTokens")), count(value.Get("max_output_tokens")))
		}
		return true
	})
	return c
}

// count reads a number of tokens. Anything else is zero.
func count(value gjson.Result) int {
	if value.Num > 0 {
		return int(min(value.Num, math.MaxInt32))
	}
	return 0
}

// textBytes is the size of a JSON body as a model sees it: attachments count as a
// fixed amount, and a \uXXXX escape as the three bytes of most such characters.
func textBytes(body string) int {
	size, inAttachment := len(body)-3*strings.Count(body, `\u`), false
	for ; len(body) >= sampleEvery; body = body[sampleEvery:] {
		switch sample := body[:sampleLength]; {
		case !isBase64(sample):
			inAttachment = false
		case inAttachment:
			size -= sampleEvery
		// Base64 mixes cases, unlike a long run of digits or DNA.
		case sample != strings.ToLower(sample) && sample != strings.ToUpper(sample):
			inAttachment = true
			size += attachmentText - sampleEvery
		}
	}
	return size
}

func isBase64(sample string) bool {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"
	// Some encoders write / as \/, which the sample's end can cut in two.
	return strings.TrimLeft(strings.ReplaceAll(strings.TrimSuffix(sample, `\`), `\/`, "/"), alphabet) == ""
}

// formModel finds the model of an upload, such as a transcription.
func formModel(body, boundary string) string {
	form := multipart.NewReader(strings.NewReader(body), boundary)
	for {
		part, err := form.NextPart()
		if err != nil {
			return ""
		}
		if part.FormName() == "model" {
			model, _ := io.ReadAll(part)
			return string(model)
		}
	}
}

// inflate returns as much as it can read. A broken body is the provider's to refuse.
func inflate(body string) string {
	var plain strings.Builder
	if zipped, err := gzip.NewReader(strings.NewReader(body)); err == nil {
		_, _ = io.CopyN(&plain, zipped, maxInflated)
	}
	return plain.String()
}
