package protocol

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// Content types.
const (
	JSON = "application/json"
	HTML = "text/html; charset=utf-8"
)

// Each layer rejects for a different reason, so each says something different.
var rejections = map[string]Text{
	Nginx:   {"Too many requests from your address. Please slow down.", "访问太频繁，请稍后再试。"},
	Gateway: {"You have reached the request quota for now. Please try again shortly.", "请求已达到当前配额，请稍候重试。"},
	Product: {"The shop is very busy. Please try again in a moment.", "当前访问人数较多，请过一会儿再来。"},
}

// Rejection returns the body with which a layer refuses a request.
func Rejection(layer string, html, chinese bool) (contentType, body string) {
	message := rejections[layer].In(chinese)
	if !html {
		return JSON, `{"error":"rejected","rejected_by":"` + layer + `","message":"` + message + `"}`
	}
	return HTML, fmt.Sprintf(`<!doctype html><html lang="%s"><meta charset="utf-8"><meta name="viewport" content="width=device-width">`+
		`<title>faultshop</title><body style="font:1.2rem system-ui;text-align:center;margin:20vh 1rem"><h1>%s</h1><p>%s</p></body></html>`,
		Text{"en", "zh-Hans"}.In(chinese), Text{"One moment", "请稍候"}.In(chinese), message)
}

// Reject refuses a request in the name of a layer.
func Reject(w http.ResponseWriter, r *http.Request, layer string, status int, retryAfter time.Duration) {
	contentType, body := Rejection(layer, WantsHTML(r), WantsChinese(r))
	h := w.Header()
	h["Content-Type"] = []string{contentType}
	h["Retry-After"] = []string{RetryAfter(retryAfter)}
	h[RejectedBy] = []string{layer}
	w.WriteHeader(status)
	_, _ = w.Write([]byte(body))
}

// RetryAfter returns a wait as that header has it: in whole seconds, rounded up
// so that a client who obeys it is not early.
func RetryAfter(wait time.Duration) string {
	return strconv.Itoa(int(max(wait-1, 0)/time.Second) + 1)
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, status int, message string) {
	Reply(w, status, struct {
		Error string `json:"error"`
	}{message})
}

// Reply answers with a value as JSON.
func Reply(w http.ResponseWriter, status int, value any) {
	w.Header()["Content-Type"] = []string{JSON}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // only a client that has left can make this fail
}
