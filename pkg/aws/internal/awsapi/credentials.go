package awsapi

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
)

// loginPause is how long credentials are not asked for after a refusal.
const loginPause = 10 * time.Second

// patientCredentials remembers a refusal, which the SDK's cache does not: every call would ask STS again.
type patientCredentials struct {
	*aws.CredentialsCache

	mu      sync.Mutex
	refusal error
	until   time.Time
}

func patient(provider aws.CredentialsProvider) aws.CredentialsProvider {
	if cache, cached := provider.(*aws.CredentialsCache); cached {
		return &patientCredentials{CredentialsCache: cache}
	}
	return provider
}

func (p *patientCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	p.mu.Lock()
	refusal, until := p.refusal, p.until
	p.mu.Unlock()
	if time.Now().Before(until) {
		return aws.Credentials{}, refusal
	}
	credentials, err := p.CredentialsCache.Retrieve(ctx)
	if _, refused := errors.AsType[smithy.APIError](err); refused {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.refusal, p.until = err, time.Now().Add(loginPause)
	}
	return credentials, err
}
