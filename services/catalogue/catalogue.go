// Package catalogue is what the shop sells, and the shapes in which its
// services talk about it.
package catalogue

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/faultshop/faultshop/internal/protocol"
)

// An Item is one thing for sale. Each service uses only its own part of it.
type Item struct {
	ID                int
	Name, Description string
	Cents, Stock      int
	GoesWith          []int
}

// Size is how many items there are. Their ids count from 1.
const Size = 8

var items = [Size]Item{
	{1, "Cast-iron teapot", "Holds 0.8 litres, and keeps them hot for an hour.", 4900, 120, []int{2, 3, 4}},
	{2, "Longjing green tea", "100 g of pan-fired spring leaves.", 1850, 640, []int{1, 4, 5}},
	{3, "Porcelain cups", "A set of four, 120 ml each.", 2400, 85, []int{1, 6, 2}},
	{4, "Gooseneck kettle", "One litre, with a thermostat from 40 to 100 °C.", 7900, 42, []int{1, 2, 7}},
	{5, "Airtight caddy", "Tin-plated steel, with a double lid.", 1200, 300, []int{2, 8, 7}},
	{6, "Bamboo tray", "Slatted, with a drawer that catches spills.", 3200, 57, []int{3, 1, 8}},
	{7, "Pocket scale", "Weighs up to 500 g in steps of 0.1 g.", 1600, 210, []int{2, 4, 5}},
	{8, "Aged pu-erh cake", "357 g of pressed leaves, stored for ten years.", 6400, 18, []int{1, 6, 5}},
}

// Get returns the item with an id from 1 to Size.
func Get(id int) Item { return items[id-1] }

// Query returns the query string that names the item.
func (i Item) Query() string { return "id=" + strconv.Itoa(i.ID) }

// Requested returns the item that a request's id parameter names. If there is
// none, it answers the request and returns false.
func Requested(w http.ResponseWriter, r *http.Request) (Item, bool) {
	// Services send nothing but the id, and a page should not parse four queries for it.
	id, err := strconv.Atoi(strings.TrimPrefix(r.URL.RawQuery, "id="))
	if err != nil || !strings.HasPrefix(r.URL.RawQuery, "id=") {
		id, err = strconv.Atoi(r.URL.Query().Get("id"))
	}
	switch {
	case err != nil:
		protocol.Fail(w, http.StatusBadRequest, "give a product's number, as in ?id=1")
	case id < 1 || id > Size:
		protocol.Fail(w, http.StatusNotFound, "no such product")
	default:
		return Get(id), true
	}
	return Item{}, false
}

// Stock is the inventory service's answer.
type Stock struct {
	InStock int `json:"in_stock"`
}

// Price is the price service's answer.
type Price struct {
	Cents    int    `json:"cents"`
	Currency string `json:"currency"`
}

// Suggestions is the recommend service's answer: ids of other items.
type Suggestions struct {
	IDs []int `json:"ids"`
}
