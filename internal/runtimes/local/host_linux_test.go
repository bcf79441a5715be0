package local

import (
	"net"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAPortIsFreeThoughAChildHasACopyOfItsListener(t *testing.T) {
	g := NewWithT(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	g.Expect(err).NotTo(HaveOccurred())
	inherited, err := listener.File()
	g.Expect(err).NotTo(HaveOccurred())
	defer inherited.Close()

	stopListening(listener)
	node, err := net.Listen("tcp", listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	node.Close()
}
