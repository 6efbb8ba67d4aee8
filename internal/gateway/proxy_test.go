package gateway

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestPathsMapUnderTheUpstream(t *testing.T) {
	for target, want := range map[string]string{
		"/up":                       "/v1",
		"/up/":                      "/v1/",
		"/up/models?key=k&a=%2F":    "/v1/models?key=k&a=%2F",
		"/up/models/a%2Fb:predict":  "/v1/models/a%2Fb:predict",
		"/up/files/notes..txt":      "/v1/files/notes..txt",
		"/up//elsewhere.invalid/v1": "/v1//elsewhere.invalid/v1",
	} {
		r := start(t, Access{}, nil)
		r.expect(http.StatusOK, r.request(target, ""))
		if got := r.forwarded(1)[0]; got.RequestURI != want || "http://"+got.Host != r.upstream.URL {
			t.Errorf("%s went to %s on %s, want %s", target, got.RequestURI, got.Host, want)
		}
	}
}

func TestNothingOutsideAnUpstreamIsReached(t *testing.T) {
	r := start(t, Access{}, nil)
	for _, target := range []string{"/up/../admin", "/up/a/../../admin", "/up/%2e%2E/admin", "/up/..%2fadmin", "/up/..%5cadmin", "/up/..;/admin", "/up/%252e%252e/admin"} {
		r.expect(http.StatusBadRequest, r.request(target, ""))
	}
	for _, target := range []string{"/other/models", "/upstairs", "/up%2F..", "/UP/models", r.upstream.URL + "/v1/models"} {
		r.expect(http.StatusNotFound, r.request(target, ""))
	}
	r.forwarded(0)
}

func TestTheKeyGoesOnAndOurHeadersDoNot(t *testing.T) {
	r := start(t, Access{Token: token}, nil)
	got := r.expect(http.StatusOK, r.request("/up/chat", chatBody, "Authorization", "Bearer provider-key",
		"x-camel-token", token, "x-camel-member", "ci", "X-Camel-Future", "1", "X-Api-Key", token,
		"Cookie", "session=1", "Connection", "Upgrade", "Upgrade", "h2c"))
	header := r.forwarded(1)[0].Header
	for _, sent := range []string{"Accept-Encoding", "Content-Length", "User-Agent"} {
		header.Del(sent)
	}
	if len(header) != 1 || header.Get("Authorization") != "Bearer provider-key" {
		t.Errorf("the upstream received %v", header)
	}
	if got.header.Get("Content-Security-Policy") != "sandbox" {
		t.Error("an upstream's HTML could run as the gateway's")
	}

	fromBrowser := r.request("/up/models", "", tokenHeader, token)
	fromBrowser.SetBasicAuth("me", token)
	r.expect(http.StatusOK, fromBrowser)
	if leaked := r.forwarded(2)[1].Header.Get("Authorization"); leaked != "" {
		t.Errorf("the page's password was forwarded as %q", leaked)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	redirect := func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, req.Header.Get("To"), http.StatusTemporaryRedirect)
	}
	open := start(t, Access{}, redirect)
	for to, want := range map[string]string{"/v1/moved?a=1": "/up/moved?a=1", "/login": open.upstream.URL + "/login", elsewhere.URL: elsewhere.URL} {
		if got := open.expect(http.StatusTemporaryRedirect, open.request("/up/x", "", "To", to)).header.Get("Location"); got != want {
			t.Errorf("a redirect to %s became %s, want %s", to, got, want)
		}
	}
	guarded := start(t, Access{Token: token}, redirect)
	guarded.expect(http.StatusBadGateway, guarded.request("/up/x", "", "To", elsewhere.URL, tokenHeader, token))
}

func TestABodyAboveTheLimitIsRefused(t *testing.T) {
	r := start(t, Access{}, nil)
	r.expect(http.StatusRequestEntityTooLarge, r.request("/up/chat", strings.Repeat("x", 1001)))
	chunked := r.request("/up/chat", strings.Repeat("x", 1001))
	chunked.ContentLength = -1
	r.expect(http.StatusRequestEntityTooLarge, chunked)
	r.expect(http.StatusOK, r.request("/up/chat", strings.Repeat("x", 1000)))
	r.forwarded(1)
}

func TestAnUnusableNameIsTheClientsFault(t *testing.T) {
	r := start(t, Access{}, nil)
	r.expect(http.StatusBadRequest, r.request("/up/chat", chatBody, "X-Camel-Member", strings.Repeat("x", 5000)))
	r.forwarded(0)
}

func TestAStreamIsNotBufferedAndOutlivesAStop(t *testing.T) {
	seen := make(chan struct{})
	r := start(t, Access{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: {}\n\n")
		w.(http.Flusher).Flush()
		<-seen
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	})
	resp := must(http.DefaultTransport.RoundTrip(r.request("/up/chat", chatBody))) //nolint:bodyclose // closed below
	defer resp.Body.Close()
	stream := bufio.NewReader(resp.Body)
	first := must(stream.ReadString('\n'))

	waiter := make(chan reply)
	go func() { waiter <- send(r.request("/up/chat", chatBody)) }()
	r.awaitWaiting(1)
	go r.stop()
	if got := <-waiter; got.status != http.StatusServiceUnavailable {
		t.Errorf("at a stop, a waiting request got %+v", got)
	}
	close(seen)
	if got := first + string(must(io.ReadAll(stream))); got != "data: {}\n\ndata: [DONE]\n\n" {
		t.Errorf("the stream was %q", got)
	}
}

func TestAClientThatHangsUpLeavesTheLine(t *testing.T) {
	r := start(t, Access{}, nil)
	r.expect(http.StatusOK, r.request("/up/chat", chatBody))
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go send(r.request("/up/chat", chatBody, "X-Camel-Member", "ci", "X-Camel-Task", "job").WithContext(ctx))
	if waiter := r.awaitWaiting(1).Waiters[0]; waiter.Member != "ci" || waiter.Task != "job" {
		t.Errorf("the waiter is %+v", waiter)
	}
	hangUp()
	r.awaitWaiting(0)
	r.forwarded(1)
}

func TestAFailureIsLoggedWithoutSecrets(t *testing.T) {
	r := start(t, Access{Token: token}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	got := r.expect(http.StatusBadGateway, r.request("/up/models/g:generateContent?key=secret", `{"text":"secret"}`,
		"Authorization", "Bearer secret", tokenHeader, token))
	r.stop()
	if said := r.log.String() + got.body; !strings.Contains(said, "upstream=up") || strings.Contains(said, "secret") || strings.Contains(said, token) {
		t.Errorf("the gateway said: %s", said)
	}
}

func TestParseUpstreams(t *testing.T) {
	if got := must(ParseUpstreams([]string{" z.ai = https://host/api/v4/ \r"}))[0]; got.Name != "z.ai" || got.URL.String() != "https://host/api/v4" {
		t.Errorf("got %s=%s", got.Name, got.URL)
	}
	for pairs, want := range map[string]string{
		"https://host/?key=secret":   "want NAME=URL",
		"..=https://host":            "want NAME=URL",
		"a=host/secret":              "want a URL",
		"a=file:///secret":           "want a URL",
		"a=https://host/%secret":     "want a URL",
		"a=https://me:secret@host":   "no user",
		"a=https://host/?key=secret": "no user, query",
		"metrics=https://host":       "own path",
		"a=http://one a=http://two":  "twice",
	} {
		_, err := ParseUpstreams(strings.Fields(pairs))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", pairs, err, want)
		}
	}
}
