package main

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
)

// meter is a proxy on loopback that counts the bytes of the bodies that pass through it.
type meter struct {
	*httptest.Server
	bytes atomic.Int64
}

func newMeter(target string) (*meter, error) {
	address, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	m, proxy := &meter{}, httputil.NewSingleHostReverseProxy(address)
	// A controller that is stopped leaves calls unfinished.
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	m.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The server closes the body once the answer begins. If the proxy were still reading it, the answer would break off.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.bytes.Add(int64(len(body)))
		proxy.ServeHTTP(meteredWriter{w, &m.bytes}, r)
	}))
	return m, nil
}

type meteredWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w meteredWriter) Write(data []byte) (int, error) {
	w.bytes.Add(int64(len(data)))
	return w.ResponseWriter.Write(data)
}
