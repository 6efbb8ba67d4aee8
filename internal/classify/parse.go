// Package classify reads a saved HTTP response and prints what it means.
package classify

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/camel-coord/camel-coord/adaptive/response"
)

// maxInput is how much input is read. Only the start of a body counts, so a
// longer one loses nothing, but the headers must fit.
const maxInput = 1 << 20

// Parse reads a response as `curl -i` prints it. Of several in a row, as after
// 100 Continue, a proxy's greeting or a redirect, it returns the last.
func Parse(input io.Reader) (response.Response, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), maxInput))
	if err != nil {
		return response.Response{}, fmt.Errorf("read the response: %w", err)
	}
	rest := strings.TrimSpace(string(data))
	if rest == "" {
		return response.Response{}, errors.New("the input is empty: pipe in a response as `curl -i` prints it")
	}
	for {
		var r response.Response
		if r, rest, err = cutHead(rest); err != nil {
			return response.Response{}, err
		}
		if rest == "" && len(data) == maxInput {
			return response.Response{}, fmt.Errorf("no body starts within the first %d MiB of the input", maxInput>>20)
		}
		if !strings.HasPrefix(rest, "HTTP/") {
			r.Body = []byte(rest)
			return r, nil
		}
	}
}

// cutHead reads a status line and its headers. http.ReadResponse cannot: curl
// prints "HTTP/2", and a decoded body under the headers of the encoded one.
func cutHead(text string) (r response.Response, rest string, err error) {
	line, rest, _ := strings.Cut(text, "\n")
	if fields := strings.Fields(line); len(fields) >= 2 && strings.HasPrefix(fields[0], "HTTP/") {
		r.Status, _ = strconv.Atoi(fields[1])
	}
	if r.Status < 100 || r.Status > 599 || strings.Contains(strings.TrimSpace(line), "\r") {
		return r, "", fmt.Errorf("expected a status line such as \"HTTP/2 429\", as `curl -i` prints it, but found %.40q", line)
	}
	r.Header = http.Header{}
	for rest != "" {
		line, rest, _ = strings.Cut(rest, "\n")
		if line = strings.TrimSpace(line); line == "" {
			break
		}
		name, value, found := strings.Cut(line, ":")
		if name = strings.TrimSpace(name); !found || !httpguts.ValidHeaderFieldName(name) {
			return r, "", fmt.Errorf("expected a header, or an empty line before the body, but found %.40q", line)
		}
		r.Header.Add(name, strings.TrimSpace(value))
	}
	return r, strings.TrimSpace(rest), nil
}
