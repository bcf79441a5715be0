// Package price is the service that knows what each item costs.
package price

import (
	"net/http"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/services/catalogue"
)

// New returns the service: GET /price?id=1.
func New() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /price", func(w http.ResponseWriter, r *http.Request) {
		if item, ok := catalogue.Requested(w, r); ok {
			protocol.Reply(w, http.StatusOK, catalogue.Price{Cents: item.Cents, Currency: "USD"})
		}
	})
	return mux
}
