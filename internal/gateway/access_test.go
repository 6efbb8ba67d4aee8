package gateway

import (
	"net/http"
	"strings"
	"testing"
)

func TestListenRefusesAnUnguardedOpenAddress(t *testing.T) {
	for _, c := range []struct{ address, token, want string }{
		{":0", "", TokenVariable},
		{"0.0.0.0:0", "", TokenVariable},
		{"[::]:0", "", TokenVariable},
		{"127.0.0.1:0", "short", "at least 16"},
		{"7373", "", "missing port"},
	} {
		if _, err := (Access{Token: c.token}).Listen(c.address); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.address, err, c.want)
		}
	}
}

func TestTheHostHeaderMustNameTheGateway(t *testing.T) {
	r := start(t, Access{Hosts: []string{"Gateway.test"}}, nil)
	for _, host := range []string{"localhost", "LOCALHOST.:80", "127.0.0.1:1", "[::1]:7373", "gateway.test:7373"} {
		r.expect(http.StatusOK, r.request("/", "", "Host", host))
	}
	for _, host := range []string{"rebound.test", "localhost.rebound.test", "127.0.0.1.rebound.test", "0.0.0.0:7373"} {
		for _, path := range []string{"/", "/metrics", "/healthz", "/up/models"} {
			r.expect(http.StatusForbidden, r.request(path, "", "Host", host))
		}
	}
	r.forwarded(0)
	if guarded := (Access{Token: token}); !guarded.knowsHost("192.0.2.1:7373") || guarded.knowsHost("rebound.test") {
		t.Error("with a token, any address should pass, and still no unknown name")
	}
}

func TestTheTokenIsRequiredEverywhereButHealth(t *testing.T) {
	r := start(t, Access{Token: token}, nil)
	r.expect(http.StatusOK, r.request("/healthz", ""))
	for _, path := range []string{"/", "/metrics", "/up/models"} {
		r.expect(http.StatusUnauthorized, r.request(path, ""))
		r.expect(http.StatusUnauthorized, r.request(path, "", tokenHeader, token[1:]))
		r.expect(http.StatusOK, r.request(path, "", tokenHeader, token))
	}
	r.expect(http.StatusOK, r.request("/metrics", "", "Authorization", "Bearer "+token))
	browser := r.request("/", "")
	browser.SetBasicAuth("anyone", token)
	r.expect(http.StatusOK, browser)
	browser.URL.Opaque = "/up/models" // a browser repeats its password wherever a link points
	r.expect(http.StatusUnauthorized, browser)
	r.forwarded(1)
}

func TestAnotherSitesPageCannotSpendTheQuota(t *testing.T) {
	r := start(t, Access{}, nil)
	r.expect(http.StatusForbidden, r.request("/up/chat", chatBody, "Sec-Fetch-Site", "cross-site"))
	r.forwarded(0)
}

func TestThePageIsReadOnlyAndHealthFollowsTheStore(t *testing.T) {
	r := start(t, Access{}, nil)
	r.expect(http.StatusMethodNotAllowed, r.request("/", "x"))
	r.expect(http.StatusOK, r.request("/healthz", ""))
	r.store.Close()
	r.expect(http.StatusServiceUnavailable, r.request("/healthz", ""))
	r.expect(http.StatusServiceUnavailable, r.request("/", ""))
	r.expect(http.StatusOK, r.request("/up/models", ""))
}
