package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// TLSFiles are the paths of the PEM files used with a rediss:// URL.
type TLSFiles struct {
	// CA replaces the system's roots.
	CA string
	// Cert and Key identify this client to a server that asks.
	Cert, Key string
}

func (f TLSFiles) addTo(config *tls.Config) error {
	if f.CA != "" {
		pem, err := os.ReadFile(f.CA)
		if err != nil {
			return fmt.Errorf("%s: %w", keyCAFile, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("%s: %s holds no PEM certificate", keyCAFile, f.CA)
		}
	}
	if (f.Cert == "") != (f.Key == "") {
		return errors.New(keyCertFile + " and " + keyKeyFile + " must be set together")
	}
	if f.Cert != "" {
		pair, err := tls.LoadX509KeyPair(f.Cert, f.Key)
		if err != nil {
			return fmt.Errorf("%s and %s: %w", keyCertFile, keyKeyFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return nil
}
