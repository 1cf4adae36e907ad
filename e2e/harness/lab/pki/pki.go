// Package pki makes the lab's private certificate authorities. Keys are ECDSA, which is quick to generate.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// CA is the name of the authority's own pair in a Dir.
const CA = "ca"

// Dir is a directory of PEM certificates and keys, all signed by one authority.
type Dir string

// Cert is the path of the named certificate.
func (d Dir) Cert(name string) string { return filepath.Join(string(d), name+".crt") }

// Key is the path of the named key.
func (d Dir) Key(name string) string { return filepath.Join(string(d), name+".key") }

// Identity asks for a certificate that can serve on 127.0.0.1 and log in as Name with Groups.
type Identity struct {
	Name   string
	Groups []string
}

// Create makes a new authority and one pair for each identity.
func (d Dir) Create(identities ...Identity) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	ca, err := d.issue(CA, &x509.Certificate{
		Subject: pkix.Name{CommonName: "lifeboat-lab-ca"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return err
	}
	for _, id := range identities {
		if _, err := d.issue(id.Name, &x509.Certificate{
			Subject:     pkix.Name{CommonName: id.Name, Organization: id.Groups},
			KeyUsage:    x509.KeyUsageDigitalSignature,
			ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
			DNSNames:    []string{"localhost"},
		}, ca); err != nil {
			return err
		}
	}
	return nil
}

type pair struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// issue writes a new pair, which signs itself when there is no signer.
func (d Dir) issue(name string, template *x509.Certificate, signer *pair) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	if signer == nil {
		signer = &pair{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.cert, key.Public(), signer.key)
	if err != nil {
		return nil, err
	}
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return nil, err
	}
	cert, err := x509.ParseCertificate(der)
	return &pair{cert, key}, errors.Join(err,
		os.WriteFile(d.Cert(name), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600),
		os.WriteFile(d.Key(name), keyPEM, 0o600))
}
