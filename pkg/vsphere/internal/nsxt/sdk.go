package nsxt

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/vmware/vsphere-automation-sdk-go/runtime/core"
	sdklog "github.com/vmware/vsphere-automation-sdk-go/runtime/log"
	"github.com/vmware/vsphere-automation-sdk-go/runtime/protocol/client"
)

// The SDK's global logger prints every URL.
func init() { sdklog.SetLogger(silentLogger{}) }

type silentLogger struct{}

func (silentLogger) Error(...any)          {}
func (silentLogger) Errorf(string, ...any) {}
func (silentLogger) Info(...any)           {}
func (silentLogger) Infof(string, ...any)  {}
func (silentLogger) Debug(...any)          {}
func (silentLogger) Debugf(string, ...any) {}

// invocation calls one method of an SDK client. The method's result is always empty: see invokeSDK.
type invocation func(client.Connector) error

// invokeSDK has the SDK make a request through send, and returns the raw reply.
//
// The SDK never sees that reply. It would merge distinct statuses, panic on
// some error bodies, fail a page over one odd object, and drop the fields it
// does not know, which the next write would then erase. Each call gets its
// own connector, because SDK methods take no context and connectors race.
func invokeSDK(address string, invoke invocation, send func(*http.Request) (reply, error)) (reply, error) {
	tap := &replyTap{send: send}
	err := invoke(client.NewConnector(address,
		client.UsingRest(nil),
		client.WithHttpClient(&http.Client{Transport: tap}),
		client.WithApplicationContext(core.NewApplicationContext(nil))))
	if !tap.sent {
		return reply{}, fmt.Errorf("the NSX SDK could not build the request: %w", err)
	}
	return tap.reply, tap.err
}

// queryValue prepares a query parameter for the SDK, which leaves & and + as
// they are. The value is thus escaped twice, and replyTap undoes the SDK's turn.
func queryValue(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// replyTap is the SDK's http.RoundTripper for one request.
type replyTap struct {
	send func(*http.Request) (reply, error)

	sent  bool
	reply reply
	err   error
}

func (t *replyTap) RoundTrip(fromSDK *http.Request) (*http.Response, error) {
	query, err := url.PathUnescape(fromSDK.URL.RawQuery)
	if err != nil {
		return nil, fmt.Errorf("repairing the query: %w", err)
	}
	req := fromSDK.Clone(fromSDK.Context())
	req.URL.RawQuery = query
	if req.Method == http.MethodGet {
		// The SDK gives a GET the body "{}", which some proxies refuse.
		req.Body, req.GetBody, req.ContentLength = nil, nil, 0
		req.Header.Del("Content-Type")
	}
	t.sent = true
	t.reply, t.err = t.send(req)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}
