package nsxt

import (
	"context"
	"net/http"
	"time"
)

// pass authenticates requests.
type pass struct {
	header http.Header
	// issued is set for a session or token. Any other pass is the credentials
	// themselves, so that each request with it is a login attempt.
	issued bool
	// A token is due for renewal a while before it expires.
	renewAfter, lifetime time.Duration
	// fallback replaces a session if sessions turn out not to work.
	fallback *pass

	account    *account
	obtainedAt time.Time
	withdrawn  bool
}

func (p *pass) validAt(now time.Time) bool {
	return p != nil && (p.lifetime == 0 || now.Sub(p.obtainedAt) < p.lifetime)
}

func (p *pass) onTrial() bool { return p.account.trial != nil && p.account.trial.pass == p }

func (p *pass) withdraw() {
	p.withdrawn = true
	if p.account.pass == p {
		p.account.pass = nil
	}
}

// account is what is known about one set of credentials. Changed credentials start afresh.
type account struct {
	credentials Credentials
	// pass is free for all to use.
	pass *pass
	// trial is the one login attempt in flight.
	trial *trial
	// basic is set once sessions have been abandoned.
	basic *pass

	rejections int
	rejection  error
	retryAt    time.Time
	forbidden  map[string]time.Time
}

func (acct *account) endTrial(shared error) {
	acct.trial.err = shared
	close(acct.trial.done)
	acct.trial = nil
}

type trial struct {
	// pass is set if the attempt is an ordinary request.
	pass *pass
	done chan struct{}
	// err is a failure that those who wait would meet too.
	err error
}

func (t *trial) wait(ctx context.Context) error {
	select {
	case <-t.done:
		return t.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
