// Package recommend is the service that suggests what goes with each item. A
// page is worth showing without it, which is what makes it dangerous to wait for.
package recommend

import (
	"net/http"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/services/catalogue"
)

// New returns the service: GET /suggestions?id=1.
func New() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /suggestions", func(w http.ResponseWriter, r *http.Request) {
		if item, ok := catalogue.Requested(w, r); ok {
			protocol.Reply(w, http.StatusOK, catalogue.Suggestions{IDs: item.GoesWith})
		}
	})
	return mux
}
