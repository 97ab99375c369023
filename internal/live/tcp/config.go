// Package tcp is the [live.Transport] between processes.
//
// Each two nodes share one connection. A sender keeps every frame until it is
// acknowledged, so that a broken connection is made again and goes on where it was.
// Each process draws a random incarnation, by which a restarted one is told from the
// old one. No node takes a step until all have fixed the incarnations that they accept.
package tcp

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

const (
	defaultTimeout = 10 * time.Second
	leastTimeout   = 10 * time.Millisecond
)

// Config is the transport. Package lock documents its fields.
type Config struct {
	Addresses map[model.Node]string
	Listener  net.Listener
	TLS       *tls.Config
	Timeout   time.Duration
}

// Nodes implements [live.Transport].
func (c Config) Nodes() (count int) {
	for node := range c.Addresses {
		if !node.IsHelper() {
			count++
		}
	}
	return count
}

// settled checks the configuration, and fills in its defaults.
func (c Config) settled(sys *system.System) (Config, error) {
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	if c.Timeout < leastTimeout {
		return c, fmt.Errorf("the timeout must be at least %v, not %v", leastTimeout, c.Timeout)
	}
	if err := c.checkAddresses(sys); err != nil || c.TLS == nil {
		return c, err
	}
	switch {
	case c.TLS.InsecureSkipVerify:
		return c, errors.New("TLS must authenticate the peers, so it may not set InsecureSkipVerify")
	case c.TLS.RootCAs == nil:
		return c, errors.New("TLS must have RootCAs with the authority that signs the nodes' certificates")
	case len(c.TLS.Certificates) == 0 && (c.TLS.GetCertificate == nil || c.TLS.GetClientCertificate == nil):
		return c, errors.New("TLS must have this node's certificate")
	}
	c.TLS = c.TLS.Clone()
	c.TLS.MinVersion = tls.VersionTLS13
	c.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	c.TLS.ClientCAs = cmp.Or(c.TLS.ClientCAs, c.TLS.RootCAs)
	return c, nil
}

func (c Config) checkAddresses(sys *system.System) error {
	owners := map[string]model.Node{}
	for _, node := range sys.Nodes() {
		address, given := c.Addresses[node]
		host, port, err := net.SplitHostPort(address)
		switch {
		case !given:
			return fmt.Errorf("%v has no address; the nodes of %s are %v", node, sys.About().Name, sys.Nodes())
		case err != nil:
			return fmt.Errorf("the address of %v: %w", node, err)
		case host == "" || port == "" || port == "0":
			return fmt.Errorf("the address of %v, %s, must have a host and a port", node, address)
		case c.TLS == nil && !isLoopback(address):
			return fmt.Errorf("the address of %v, %s, is not on loopback, which needs TLS", node, address)
		case owners[address] != 0:
			return fmt.Errorf("%v and %v have the same address, %s", owners[address], node, address)
		}
		owners[address] = node
	}
	for node := range c.Addresses {
		if !sys.Has(node) {
			return fmt.Errorf("%v has an address, but the nodes of %s are %v", node, sys.About().Name, sys.Nodes())
		}
	}
	if c.TLS == nil && c.Listener != nil && !isLoopback(c.Listener.Addr().String()) {
		return fmt.Errorf("the listener, %v, is not on loopback, which needs TLS", c.Listener.Addr())
	}
	return nil
}

func (c Config) host(node model.Node) string {
	host, _, _ := net.SplitHostPort(c.Addresses[node]) // it has been checked
	return host
}

// address is where a node is reached. No name server is asked for localhost, because
// it could answer with an address that is not on loopback.
func (c Config) address(node model.Node) string { return numeric(c.Addresses[node]) }

func numeric(address string) string {
	if host, port, _ := net.SplitHostPort(address); host == "localhost" {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return address
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(numeric(address))
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}
