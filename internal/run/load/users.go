package load

import (
	"net/netip"
	"strconv"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol/token"
)

// A user is a customer with a token and a client address.
type user struct {
	number, address uint32
	vip             bool
	simulated       string
	token           token.Bearer
}

// A userSet is the users of one stream, or of all the streams that have one name.
// Each is nil until first used.
type userSet []*user

// pick returns the user who makes the next request of an open loop, and that request's luck.
func (g *Generator) pick(s *stream) (u *user, luck int32) {
	n := s.sent % s.Users
	source := s.random.Of("user").N(s.sent)
	if s.HotUser > 0 && source.Of("hot").Float() < float64(s.HotUser) {
		n = 0
	} else if s.Arrivals != "even" {
		n = int(source.Float() * float64(s.Users))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.due = s.next
	g.picked++
	return g.member(s, n), g.picked - 1
}

func (u *user) request(s *stream, planned time.Duration) history.Request {
	return history.Request{Planned: planned, User: u.number, Address: u.address, VIP: u.vip, Load: uint16(s.index)}
}

// member returns the nth user of a userSet, who is made on first use.
func (g *Generator) member(s *stream, n int) *user {
	if u := (*s.users)[n]; u != nil {
		return u
	}
	g.users++
	// VIPs are spread evenly, so that 10% of 200 users is exactly 20.
	u := &user{number: g.users, address: g.users, vip: int(float64(n+1)*float64(s.VIP)) > int(float64(n)*float64(s.VIP))}
	if s.Addresses > 0 && n >= s.Addresses {
		u.address = g.member(s, n%s.Addresses).address
	}
	// Minting a token skips the password hash, which would cost more than all the rest.
	who := token.Identity{User: "user-" + strconv.Itoa(int(u.number)), Role: "customer", VIP: u.vip}
	u.token = g.Key.Mint(who)
	// The address is only ever a header's value. Nothing is sent to it.
	u.simulated = netip.AddrFrom4([4]byte{10, byte(u.address >> 16), byte(u.address >> 8), byte(u.address)}).String()
	(*s.users)[n] = u
	return u
}
