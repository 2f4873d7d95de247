package main

import (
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
		m.bytes.Add(max(r.ContentLength, 0))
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
