// Package catalogue is what the shop sells, and the shapes in which its
// services talk about it.
package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/faultshop/faultshop/internal/protocol"
)

// An Item is one thing for sale. Each service uses only its own part of it.
type Item struct {
	ID                int
	Name, Description string
	Price             Price
	Stock             int
	GoesWith          Suggestions
}

// Size is how many items there are. Their ids count from 1.
const Size = 8

var items = [Size]Item{
	{1, "Cast-iron teapot", "Holds 0.8 litres, and keeps them hot for an hour.", Price{4900, "USD"}, 120, Suggestions{[]int{2, 3, 4}}},
	{2, "Longjing green tea", "100 g of pan-fired spring leaves.", Price{1850, "USD"}, 640, Suggestions{[]int{1, 4, 5}}},
	{3, "Porcelain cups", "A set of four, 120 ml each.", Price{2400, "USD"}, 85, Suggestions{[]int{1, 6, 2}}},
	{4, "Gooseneck kettle", "One litre, with a thermostat from 40 to 100 °C.", Price{7900, "USD"}, 42, Suggestions{[]int{1, 2, 7}}},
	{5, "Airtight caddy", "Tin-plated steel, with a double lid.", Price{1200, "USD"}, 300, Suggestions{[]int{2, 8, 7}}},
	{6, "Bamboo tray", "Slatted, with a drawer that catches spills.", Price{3200, "USD"}, 57, Suggestions{[]int{3, 1, 8}}},
	{7, "Pocket scale", "Weighs up to 500 g in steps of 0.1 g.", Price{1600, "USD"}, 210, Suggestions{[]int{2, 4, 5}}},
	{8, "Aged pu-erh cake", "357 g of pressed leaves, stored for ten years.", Price{6400, "USD"}, 18, Suggestions{[]int{1, 6, 5}}},
}

// Get returns the item with an id from 1 to Size.
func Get(id int) *Item { return &items[id-1] }

var queries = [Size]string{"id=1", "id=2", "id=3", "id=4", "id=5", "id=6", "id=7", "id=8"}

// Query returns the query string that names the item.
func (i *Item) Query() string { return queries[i.ID-1] }

// ForItem makes a function a handler for requests whose id parameter names an item.
type ForItem func(context.Context, *protocol.Request, *Item) protocol.Reply

// Serve implements [protocol.Handler].
func (serve ForItem) Serve(ctx context.Context, r *protocol.Request) protocol.Reply {
	// Services send nothing but the id, and a page should not parse four queries for it.
	id, err := strconv.Atoi(strings.TrimPrefix(r.Query, "id="))
	if err != nil || !strings.HasPrefix(r.Query, "id=") {
		values, _ := url.ParseQuery(r.Query) // it keeps the pairs that it can read
		id, err = strconv.Atoi(values.Get("id"))
	}
	switch {
	case err != nil:
		return protocol.Fail(http.StatusBadRequest, "give a product's number, as in ?id=1")
	case id < 1 || id > Size:
		return protocol.Fail(http.StatusNotFound, "no such product")
	}
	return serve(ctx, r, Get(id))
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

// UnmarshalJSON refuses an id that no item has.
func (s *Suggestions) UnmarshalJSON(data []byte) error {
	type plain Suggestions
	err := json.Unmarshal(data, (*plain)(s))
	if slices.ContainsFunc(s.IDs, func(id int) bool { return id < 1 || id > Size }) {
		return errors.New("no such product")
	}
	return err
}
