package integration

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/camel-coord/camel-coord/internal/fakeprovider"
	"github.com/camel-coord/camel-coord/internal/testenv"
)

// pageInChromium returns the page's DOM and its background colour. It fails the
// test on any console message, which is how Chromium reports a breach of the CSP.
func pageInChromium(t *testing.T, url string, flags ...string) (dom string, background color.Color) {
	t.Helper()
	dir := t.TempDir()
	screenshot := filepath.Join(dir, "page.png")
	cmd := testenv.Command(testenv.Tool(t, "chromium"), append(flags,
		"--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+dir, "--enable-logging=stderr",
		"--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--window-size=1200,800", "--screenshot="+screenshot, "--dump-dom", url+"/?paused")...)
	var log bytes.Buffer
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil || strings.Contains(log.String(), "CONSOLE") {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	data, err := os.ReadFile(screenshot)
	if err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return string(out), color.RGBAModel.Convert(picture.At(2, 2))
}

func TestPageOpensEmptyWithTheTokenAsPassword(t *testing.T) {
	const token = "a-token-of-enough-length"
	gateway := startGateway(t, []string{"CAMEL_GATEWAY_TOKEN=" + token})
	dom, background := pageInChromium(t, strings.Replace(gateway.url, "//", "//me:"+token+"@", 1), "--blink-settings=preferredColorScheme=0")
	if !strings.Contains(dom, "No requests yet") || background != (color.RGBA{0x13, 0x14, 0x16, 0xff}) {
		t.Errorf("in the dark, on %v:\n%s", background, dom)
	}
}

func TestPageShows200RoutesAndKeepsNamesAsText(t *testing.T) {
	const (
		hostileModel  = "<img src=x><script>document.title='ran'</script>\x1b]0;title\a\x1b[2J"
		hostileMember = "</td><img src=x>\u009b2J\u202e" // HTTP allows no ESC in a header
	)
	provider := fakeprovider.New(fakeprovider.Options{})
	gateway := startGateway(t, []string{"CAMEL_REDIS_URL=" + testenv.Redis(t).URL, gatewayThrottle(1, time.Hour)},
		"--upstream", "p="+gatewayUpstream(t, provider), "--policy", `{"retry":{"enabled":false}}`)
	for i := range 198 {
		gateway.must(t, "/p/chat/completions", gatewayChat(fmt.Sprint("model-", i)), "X-Camel-Member", fmt.Sprint("member-", i%5))
	}
	provider.Enqueue(fakeprovider.Refusal(fakeprovider.TooManyRequests, 10*time.Minute))
	if _, err := gateway.call(t.Context(), "/p/chat/completions", gatewayChat("refused")); err == nil || !strings.Contains(err.Error(), "429") {
		t.Fatalf("got %v, want the refusal", err)
	}
	gateway.must(t, "/p/chat/completions", gatewayChat(hostileModel), "X-Camel-Member", hostileMember)
	go gateway.call(t.Context(), "/p/chat/completions", gatewayChat(hostileModel), "X-Camel-Member", hostileMember, "X-Camel-Task", hostileMember) //nolint:errcheck // it waits to the end
	gateway.await(t, "/", "1 waiting")

	dom, background := pageInChromium(t, gateway.url, "--blink-settings=preferredColorScheme=1")
	if background != (color.RGBA{0xf6, 0xf5, 0xf1, 0xff}) {
		t.Errorf("the background is %v: the style sheet was not applied", background)
	}
	for markup, want := range map[string]int{"<article": 200, `class="usage`: 200, `class="marks"`: 1, "cooling for": 1, "<img": 0, "<script": 0} {
		if got := strings.Count(dom, markup); got != want {
			t.Errorf("the page has %d of %s, want %d", got, markup, want)
		}
	}
	for where, text := range map[string]string{"the page": dom, "quotas": gateway.command(t, "quotas"), "events": gateway.command(t, "events")} {
		if strings.ContainsAny(text, "\x1b\a\u009b\u202e") || !strings.Contains(text, "img src=x") {
			t.Errorf("%s does not show the names as text:\n%q", where, text)
		}
	}
}
