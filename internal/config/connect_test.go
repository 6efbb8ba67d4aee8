package config

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/camel-coord/camel-coord/internal/testenv"
)

// ping connects as the config file says.
func ping(t *testing.T, file string) (redis.UniversalClient, error) {
	t.Helper()
	client, name, err := inputs{file: file}.mustLoad(t).Connect()
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { client.Close() })
	if strings.Contains(name, "s3cr") {
		t.Errorf("the store's name is %s", name)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return client, client.Ping(ctx).Err()
}

func mustPing(t *testing.T, file string) redis.UniversalClient {
	t.Helper()
	client, err := ping(t, file)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestConnectAsAnACLUser(t *testing.T) {
	server := testenv.Redis(t, "--user", "default", "off", "--user", "camel", "on", ">s3cr/et", "+@all", "~*")
	client := mustPing(t, "redis.url: redis://camel:s3cr%2Fet@"+server.Addr)
	if user, err := client.Do(t.Context(), "ACL", "WHOAMI").Text(); user != "camel" {
		t.Errorf("connected as %q, %v", user, err)
	}
	_, err := ping(t, "redis.url: redis://camel:s3cret@"+server.Addr)
	wantError(t, err, "WRONGPASS")
}

// selfSigned writes a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	template.Subject.CommonName = "camel-coord test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	keyBytes, _ := x509.MarshalPKCS8PrivateKey(key)
	return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}))),
		writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes})))
}

func TestConnectWithMutualTLS(t *testing.T) {
	cert, key := selfSigned(t)
	addr := testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	testenv.StartServer(t, "redis-server-7", "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert)
	file := func(tls string) string { return fmt.Sprintf("redis: {url: 'rediss://%s', tls: {%s}}", addr, tls) }
	// Every temporary folder of a test has the same parent, the config file's included.
	relative := filepath.Join("..", filepath.Base(filepath.Dir(cert)), filepath.Base(cert))

	mustPing(t, file(fmt.Sprintf("caFile: %s, certFile: %s, keyFile: %s", relative, cert, key)))
	mustPing(t, fmt.Sprintf("redis.url: rediss://%s?ca_file=%s&cert_file=%[2]s&key_file=%s", addr, cert, key))

	for tls, want := range map[string]string{
		"":                   "failed to verify certificate",
		"caFile: " + key:     "holds no PEM certificate",
		"caFile: absent.pem": "redis.tls.caFile: open",
		"certFile: " + cert:  "must be set together",
	} {
		_, err := ping(t, file(tls))
		wantError(t, err, want)
	}
	if _, err := ping(t, file("caFile: "+cert)); err == nil {
		t.Error("the server let in a client with no certificate")
	}
}

func TestConnectThroughSentinel(t *testing.T) {
	master := testenv.Redis(t, "--requirepass", "s3cret")
	host, port, _ := net.SplitHostPort(master.Addr)
	conf := filepath.Join(t.TempDir(), "sentinel.conf")
	if err := os.WriteFile(conf, fmt.Appendf(nil, "sentinel monitor team %s %s 1\nsentinel auth-pass team s3cret\n", host, port), 0o600); err != nil {
		t.Fatal(err)
	}
	sentinel := testenv.Redis(t, conf, "--sentinel")
	client := mustPing(t, fmt.Sprintf("redis.url: redis://%s?master_name=team&addr=%s&password=s3cret", testenv.FreeAddr(t), sentinel.Addr))
	if got := client.ConfigGet(t.Context(), "port").Val()["port"]; got != port {
		t.Errorf("connected to port %s, not the master's %s", got, port)
	}
}

func TestConnectToACluster(t *testing.T) {
	_, busPort, _ := net.SplitHostPort(testenv.FreeAddr(t))
	node := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1")
	if err := node.Client(t).ClusterAddSlotsRange(t.Context(), 0, 16383).Err(); err != nil {
		t.Fatal(err)
	}
	if client, ok := mustPing(t, "redis.url: "+node.URL+"?cluster=true").(*redis.ClusterClient); !ok {
		t.Errorf("got %T", client)
	}
}
