// Stands in for the nginx in ClawManager's image: TLS, a health path that checks nothing, one page, and the API.
package main

import (
	_ "embed"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
)

//go:embed page.html
var page []byte

func main() {
	http.Handle("/api/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:9001"}))
	http.HandleFunc("/healthz", func(writer http.ResponseWriter, _ *http.Request) { _, _ = writer.Write([]byte("ok\n")) })
	http.HandleFunc("/", func(writer http.ResponseWriter, _ *http.Request) { _, _ = writer.Write(page) })
	log.Fatal(http.ListenAndServeTLS(":8443", "/var/run/clawreef-tls/tls.crt", "/var/run/clawreef-tls/tls.key", nil))
}
