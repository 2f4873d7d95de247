package vcenter

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
)

func (c *Client) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: c.opts.Insecure}
	if c.opts.Insecure {
		return config, nil
	}
	for _, path := range filepath.SplitList(c.opts.CAFile) {
		data, err := c.opts.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%w: reading the CA file: %w", ErrUntrusted, err)
		}
		if config.RootCAs == nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, fmt.Errorf("%w: the CA file %s holds no PEM certificate", ErrUntrusted, path)
		}
	}
	if c.opts.Thumbprint != "" {
		// The standard check would end the handshake before the thumbprint is looked at.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return c.verify(state, config.RootCAs) }
	}
	return config, nil
}

// verify accepts a certificate that has the thumbprint, or that an authority signed.
func (c *Client) verify(state tls.ConnectionState, roots *x509.CertPool) error {
	leaf := state.PeerCertificates[0]
	short, long := sha1.Sum(leaf.Raw), sha256.Sum256(leaf.Raw)
	for _, sum := range [][]byte{short[:], long[:]} {
		if strings.EqualFold(hex.EncodeToString(sum), c.opts.Thumbprint) {
			return nil
		}
	}
	options := x509.VerifyOptions{DNSName: cmp.Or(state.ServerName, c.opts.Server), Roots: roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return &tls.CertificateVerificationError{
			UnverifiedCertificates: state.PeerCertificates,
			Err:                    fmt.Errorf("its thumbprint is %X, not the configured one, and %w", long, err),
		}
	}
	return nil
}
