package gateway

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	// TokenVariable holds the token. As a flag, it would show in the process list.
	TokenVariable  = "CAMEL_GATEWAY_TOKEN"
	tokenHeader    = "X-Camel-Token"
	minTokenLength = 16
)

// Access says who may use the gateway.
type Access struct {
	// Token, if set, is required of every request but those for /healthz.
	Token string
	// Hosts are the names, besides localhost, by which clients reach the gateway.
	Hosts []string
}

// Listen opens address, which must be on loopback unless a token is required.
func (a Access) Listen(address string) (net.Listener, error) {
	if a.Token != "" && len(a.Token) < minTokenLength {
		return nil, fmt.Errorf("%s is too easy to guess: use at least %d characters", TokenVariable, minTokenLength)
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if a.Token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--listen %s is open to other machines: set %s, or listen on 127.0.0.1", address, TokenVariable)
	}
	return net.Listen("tcp", resolved.String())
}

// knowsHost stops a web page from reaching the gateway by pointing its own name here.
func (a Access) knowsHost(hostPort string) bool {
	host := hostName(hostPort)
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || a.Token != "") {
		return true
	}
	return host == "localhost" || slices.ContainsFunc(a.Hosts, func(known string) bool { return hostName(known) == host })
}

func hostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

// forClients guards a proxy. Authorization is the provider's there, so the token
// has a header of its own. Other sites' pages may not spend the quota.
func (a Access) forClients(next http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !a.accepts(r.Header.Get(tokenHeader)):
			refuse(w, http.StatusUnauthorized, "send the gateway's token in the "+tokenHeader+" header")
		case sameOrigin.Check(r) != nil:
			refuse(w, http.StatusForbidden, "requests from other sites' pages are not forwarded")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// forViewers guards the page and the metrics. A browser asks its user for the
// token as a password, and Prometheus sends it as a bearer token.
func (a Access) forViewers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !slices.ContainsFunc([]string{password, bearer, r.Header.Get(tokenHeader)}, a.accepts) {
			w.Header().Set("WWW-Authenticate", `Basic realm="camel-coord", charset="UTF-8"`)
			refuse(w, http.StatusUnauthorized, "give the gateway's token as the password, with any user name")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a Access) accepts(token string) bool {
	return a.Token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(a.Token)) == 1
}

// stripToken removes the token from whichever header a client has put it in.
func (a Access) stripToken(r *http.Request) {
	if a.Token == "" {
		return
	}
	if _, password, _ := r.BasicAuth(); password == a.Token {
		r.Header.Del("Authorization")
	}
	for name, values := range r.Header {
		if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, a.Token) }) {
			delete(r.Header, name)
		}
	}
}
