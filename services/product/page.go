package product

import (
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/resilience/fallback"
)

// A Page is the detail page. A part is nil only in the lesson on null fallbacks.
type Page struct {
	ID              int              `json:"id"`
	Name            string           `json:"name"`
	Description     string           `json:"description"`
	Inventory       *Inventory       `json:"inventory"`
	Price           *Price           `json:"price"`
	Recommendations *Recommendations `json:"recommendations"`
	Degraded        []PartTag        `json:"degraded,omitempty"`
}

// A Tag says why a part is not live, and what is shown in its place.
type Tag struct {
	Reason fallback.Reason `json:"reason"`
	Source string          `json:"source"`
	Age    float64         `json:"age_s"`
}

// The sources of a fallback.
const (
	FromCache       = "cache"
	FromDefault     = "default"
	FromRemoteCache = "remote_cache"
)

// A PartTag is a Tag with the name of its part.
type PartTag struct {
	Part string `json:"part"`
	Tag
}

func (p *Page) tag(part string, tag Tag) {
	if tag.Reason != "" {
		p.Degraded = append(p.Degraded, PartTag{part, tag})
	}
}

// write sends the page with its tags in both the header and the body. The
// node's log and metrics take them from the header.
func (p *Page) write(w http.ResponseWriter, r *http.Request) {
	if len(p.Degraded) > 0 {
		tags := make([]string, len(p.Degraded))
		for i, t := range p.Degraded {
			tags[i] = t.Part + "=" + string(t.Reason)
		}
		w.Header()[protocol.Degraded] = []string{strings.Join(tags, ", ")}
	}
	if !protocol.WantsHTML(r) {
		protocol.Reply(w, http.StatusOK, p)
		return
	}
	w.Header().Set("Content-Type", protocol.HTML)
	_ = pageTemplate.Execute(w, pageView{p, protocol.WantsChinese(r)}) // only a client that has left can make this fail
}

//go:embed page.html
var pageHTML string

var pageTemplate = template.Must(template.New("page").Parse(pageHTML))

// pageView is what page.html is given.
type pageView struct {
	*Page
	Chinese bool
}

// T picks the reader's language.
func (v pageView) T(english, chinese string) string {
	return protocol.Text{English: english, Chinese: chinese}.In(v.Chinese)
}

// TagOf returns a part's tag, or nil if the part is live.
func (v pageView) TagOf(part string) *Tag {
	for _, t := range v.Degraded {
		if t.Part == part {
			return &t.Tag
		}
	}
	return nil
}

// Dollars writes the price for people.
func (p Price) Dollars() string { return fmt.Sprintf("$%d.%02d", p.Cents/100, p.Cents%100) }
