// Package inventory is the service that knows how many of each item are left.
package inventory

import (
	"net/http"
	"sync"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/services/catalogue"
)

type shelves struct {
	mu   sync.Mutex
	sold [catalogue.Size + 1]int
}

// New returns the service: GET /stock?id=1 reads, and POST /reserve?id=1 takes one.
func New() http.Handler {
	s := new(shelves)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /stock", s.take(0))
	mux.HandleFunc("POST /reserve", s.take(1))
	return mux
}

// take removes n of an item and says how many are left. A shelf is refilled as
// its last item goes, so that no load can sell the shop out.
func (s *shelves) take(n int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		item, ok := catalogue.Requested(w, r)
		if !ok {
			return
		}
		s.mu.Lock()
		s.sold[item.ID] += n
		left := item.Stock - s.sold[item.ID]%item.Stock
		s.mu.Unlock()
		protocol.Reply(w, http.StatusOK, catalogue.Stock{InStock: left})
	}
}
