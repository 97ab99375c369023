package lock_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/protocols"
)

// selfSigned returns a certificate for a loopback address, which is its own authority.
func selfSigned(t *testing.T, ip string) tls.Certificate {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	wantIs(t, err, nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(ip)}, NotAfter: time.Now().Add(24 * time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	wantIs(t, err, nil)
	leaf, err := x509.ParseCertificate(der)
	wantIs(t, err, nil)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}
}

func TestTLSAdmitsOnlyCertifiedPeers(t *testing.T) {
	good, untrusted := selfSigned(t, "127.0.0.1"), selfSigned(t, "127.0.0.1")
	otherHost := selfSigned(t, "127.0.0.2")
	authorities := x509.NewCertPool()
	authorities.AddCert(good.Leaf)
	authorities.AddCert(otherHost.Leaf)
	showing := func(c tls.Certificate) *tls.Config {
		return &tls.Config{Certificates: []tls.Certificate{c}, RootCAs: authorities}
	}
	transports := onLoopback(t, 2)
	transports[0].TLS, transports[1].TLS = showing(good), showing(good)
	nodes := overTCP(t, protocols.RicartAgrawala{}, transports)

	for words, config := range map[string]*tls.Config{
		"its certificate is not for 127.0.0.1": showing(otherHost),
		"remote error: tls":                    showing(untrusted),
		"only one end uses TLS":                nil,
		"may not set InsecureSkipVerify":       {InsecureSkipVerify: true},
		"must have RootCAs":                    {Certificates: []tls.Certificate{good}},
		"must have this node's certificate":    {RootCAs: authorities},
	} {
		stranger := transports[1]
		stranger.TLS = config
		wantText(t, startBeside(t, protocols.RicartAgrawala{}, 2, stranger), words)
	}
	contend(t, nodes, 20)
}
