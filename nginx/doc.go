// Package nginx is the edge of the shop: it limits clients by address, and
// spreads the requests that pass over the gateways.
//
// There are two implementations. An [Agent] renders the rules into
// nginx.conf.tmpl and runs the real program. A [Model] is an http.Handler that
// decides as nginx does under that config, and can run in virtual time. One
// suite of contract tests holds them to the same behaviour.
//
// Both have two doors. The public one believes nothing that a client says about
// itself. The one for the harness takes the client's address, the request's id
// and its attempt from headers, so that one load generator can be many clients.
package nginx
