package camelhttp

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseCall(t *testing.T) {
	var zipped, form bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(`{"model":"m","max_tokens":9}`))
	zipper.Close()
	fields := multipart.NewWriter(&form)
	_ = fields.WriteField("file", `{"model":"decoy"}`)
	_ = fields.WriteField("model", "whisper")
	fields.Close()

	for name, c := range map[string]struct {
		path, body string
		header     http.Header
		model      string
		maxTokens  int
	}{
		"openai chat":       {body: `{"messages":[],"model":"gpt","max_completion_tokens":50}`, model: "gpt", maxTokens: 50},
		"openai responses":  {body: `{"model":"gpt","input":"hi","max_output_tokens":7}`, model: "gpt", maxTokens: 7},
		"anthropic":         {path: "/v1/messages", body: `{"max_tokens":1024,"model":"claude"}`, model: "claude", maxTokens: 1024},
		"gemini":            {path: "/v1beta/models/gemini-2.5-flash:streamGenerateContent", body: `{"generationConfig":{"maxOutputTokens":8}}`, model: "gemini-2.5-flash", maxTokens: 8},
		"gemini embedding":  {path: "/v1beta/models/e:embedContent", body: `{"model":"models/e"}`, model: "e"},
		"escaped":           {body: `{"model":"qwen\/\u901a\u4e49:free"}`, model: "qwen/通义:free"},
		"saved on windows":  {body: "\ufeff{\r\n  \"model\" : \"m\"\r\n}\r\n", model: "m"},
		"sent by curl -d":   {body: `{"model":"m"}`, header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, model: "m"},
		"gzip":              {body: zipped.String(), header: http.Header{"Content-Encoding": {"gzip"}}, model: "m", maxTokens: 9},
		"upload":            {body: form.String(), header: http.Header{"Content-Type": {fields.FormDataContentType()}}, model: "whisper"},
		"negative maximum":  {body: `{"model":"m","max_tokens":-1}`, model: "m"},
		"huge maximum":      {body: `{"model":"m","max_tokens":1e300}`, model: "m", maxTokens: 1<<31 - 1},
		"nested model":      {body: `{"metadata":{"model":"m"},"input":"\"model\":\"m\""}`},
		"model is a number": {body: `{"model":4}`},
		"array":             {body: `["model","m"]`},
		"not json":          {body: "model=m"},
		"deep":              {body: `{"a":` + strings.Repeat("[", 1<<20)},
		"anthropic count":   {path: "/v1/messages/count_tokens", body: `{"model":"claude"}`},
		"gemini count":      {path: "/v1beta/models/g:countTokens", body: `{}`},
	} {
		if got := parseCall(c.path, c.header, c.body); got.model != c.model || got.maxTokens != c.maxTokens {
			t.Errorf("%s: got %+v, want model %q and maxTokens %d", name, got, c.model, c.maxTokens)
		}
	}
}

func TestEstimateFollowsTheTextAndNotItsEncoding(t *testing.T) {
	picture := strings.Repeat("iVBORw0K+/", 200_000)
	for name, c := range map[string]struct {
		content string
		want    int
	}{
		"prose":           {strings.Repeat("some words. ", 1000), 3000},
		"chinese":         {strings.Repeat("你好", 2000), 3000},
		"escaped chinese": {strings.Repeat(`\u4F60\u597D`, 2000), 3000},
		"dna":             {strings.Repeat("ACGT", 3000), 3000},
		"data url":        {"data:image/png;base64," + picture, 1024},
		"escaped base64":  {strings.ReplaceAll(picture, "/", `\/`), 1024},
		"bare base64":     {picture, 1024},
	} {
		got := parseCall("", nil, `{"model":"m","input":"`+c.content+`"}`).tokens
		if got < c.want*9/10 || got > c.want*3/2 {
			t.Errorf("%s: estimated %d tokens, want about %d", name, got, c.want)
		}
	}
}

func FuzzParseCall(f *testing.F) {
	f.Add("/v1/chat/completions", "application/json", `{"messages":[{"content":"a\"b"}],"model":"m\u0041","max_tokens":3}`)
	f.Add("/models/g:generateContent", "", `{"generationConfig":{"maxOutputTokens":1e99}}`)
	f.Add("/", "multipart/form-data; boundary=x", "--x\r\nContent-Disposition: form-data; name=model\r\n\r\nm\r\n--x--")
	f.Fuzz(func(t *testing.T, path, contentType, body string) {
		got := parseCall(path, http.Header{"Content-Type": {contentType}}, body)
		if got.tokens < 0 || got.tokens > len(body) || got.maxTokens < 0 {
			t.Errorf("got %+v from %d bytes", got, len(body))
		}
		var decoded map[string]any
		if json.Unmarshal([]byte(body), &decoded) == nil && utf8.ValidString(body) {
			want, _ := decoded["model"].(string)
			if got := jsonCall(body).model; got != want && !strings.ContainsRune(want, utf8.RuneError) {
				t.Errorf("model %q, but encoding/json reads %q", got, want)
			}
		}
	})
}
