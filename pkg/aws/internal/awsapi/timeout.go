package awsapi

import (
	"context"
	"errors"
	"net/url"

	"github.com/aws/smithy-go"
)

// timeoutError has one wording. net/http has several, and "context deadline exceeded" names no cause.
type timeoutError struct {
	endpoint string
	cause    error
}

func (e *timeoutError) Error() string { return e.endpoint + " did not answer in time" }

func (e *timeoutError) Unwrap() error { return e.cause }

// nameTimeout leaves alone the caller's own deadline, and a time-out in fetching credentials, which says more.
func nameTimeout(ctx context.Context, err error) error {
	request, sent := errors.AsType[*url.Error](err)
	if _, nested := errors.AsType[*smithy.OperationError](err); nested || !sent || !request.Timeout() || ctx.Err() != nil {
		return err
	}
	return &timeoutError{endpoint: request.URL, cause: err}
}
